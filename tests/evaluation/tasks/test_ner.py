import itertools
import json

import numpy as np
import pytest

from jetools.api.evaluate import evaluate
from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.conll import read_tagged_sets
from jetools.evaluation.datasets.entities import best_tags, bio_tags, entities_of, entity_counts
from jetools.evaluation.scoring.label_metrics import ENTITY_METRICS
from jetools.evaluation.settings import NerTask
from jetools.runtime.errors import JetoolsError
from tests.evaluation.downstream_data import (
    WORDS,
    planted_model,
    tagged_lines,
    values,
    write_files,
    write_model,
)


@pytest.mark.parametrize(
    "tags",
    [
        "B-PER I-PER B-PER O B-art-work B-LOC",
        "I-PER I-PER B-PER O I-art-work I-LOC",
        "B-PER E-PER S-PER O S-art-work S-LOC",
        "B-PER L-PER U-PER O U-art-work U-LOC",
    ],
)
def test_every_scheme_marks_the_same_entities(tags):
    wanted = [(0, 2, "PER"), (2, 3, "PER"), (4, 5, "art-work"), (5, 6, "LOC")]
    assert entities_of(tags.split()) == wanted


def test_metrics_of_a_case_worked_on_paper():
    # Of four guesses, one is right, one is too short, one has the wrong kind and one is no entity.
    sentences = [
        ("B-PER I-PER O B-LOC", "B-PER O O B-LOC"),
        ("B-ORG O O", "B-LOC O B-PER"),
    ]
    outcomes = np.array([entity_counts(gold.split(), guess.split()) for gold, guess in sentences])
    found = {name: f(outcomes, np.ones((1, 2)))[0] for name, f in ENTITY_METRICS.items()}
    assert found == pytest.approx({"precision": 1 / 4, "recall": 1 / 3, "f1": 2 / 7})


def test_viterbi_agrees_with_brute_force():
    tags = ["B-A", "B-B", "I-A", "I-B", "O"]
    valid = [list(path) for path in itertools.product(tags, repeat=4) if bio_tags(path) == [*path]]
    for scores in np.random.default_rng(0).normal(size=(20, 4, 5)):
        totals = [sum(scores[i, tags.index(tag)] for i, tag in enumerate(path)) for path in valid]
        assert best_tags(scores, tags) == valid[np.argmax(totals)]


def test_conll_layouts(tmp_path):
    files = {
        "eng.train": "-DOCSTART- -X- O O\r\n\r\nEU NNP I-NP I-ORG\r\n# NN O O\r\n\t\r\nit PRP O O",
        "emerging.dev.conll": "# id = 1\n#tag\tB-group\n",
        "eng.testb": "New I-LOC\nYork I-LOC\n-DOCSTART- O\nRome I-LOC\n",
        "LICENSE": "not data",
    }
    (parts,) = read_tagged_sets([write_files(tmp_path / "conll", files)], TextOptions())
    assert parts.name == "conll"
    assert [(s.tokens, s.tags) for s in parts.train] == [
        (["EU", "#"], ["B-ORG", "O"]),
        (["it"], ["O"]),
    ]
    assert parts.dev[0].tokens == ["#tag"]
    assert [(s.tags, s.document) for s in parts.test] == [(["B-LOC", "I-LOC"], 0), (["B-LOC"], 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [("Rome B-LOC\nis\n", "line 2: expected"), ("Rome LOC\n", "line 1"), ("it O\n", "no entities")],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(JetoolsError, match=message):
        read_tagged_sets([write_files(tmp_path, {"x": content})], TextOptions())


def test_vectors_tag_unseen_names_and_the_baseline_cannot(tmp_path):
    write_files(tmp_path, {"train": tagged_lines(100, 0), "test": tagged_lines(50, 1)})
    scores = evaluate(NerTask(), planted_model(), tmp_path)
    assert values(scores)["f1"] > 0.9 > 0.5 > values(scores, "no-vectors")["f1"]


def test_cross_validation_keeps_a_document_whole(jetools, tmp_path):
    # Each document repeats one word of its own: a fold that saw part of it would be right.
    documents = (
        f"{word} {'I-PER' if n % 2 else 'O'}\n\n" * 10 for n, word in enumerate(WORDS[:40])
    )
    write_files(tmp_path, {"x.conll": "-DOCSTART- O\n\n".join(documents)})
    model = write_model(tmp_path / "vectors.txt", planted_model(informed=False))
    output = jetools("eval", "ner", model, "x.conll", "--no-baseline", "--json")
    f1, *others = map(json.loads, output.stdout.splitlines())
    assert (f1["metric"], f1["total"], len(others)) == ("f1", 400, 2)
    assert f1["value"] < 0.8
    assert "by document" in output.stderr
