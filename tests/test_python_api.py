import ast
import json
import mmap
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import jetools as library
from jetools.evaluation.tasks.in_context import Occurrence, similarities
from jetools.runtime.arrays import unit_rows
from tests.test_manual import run_python

THEMES = [
    ["river", "water", "shore", "fish", "boat", "stream", "reed", "mud"],
    ["money", "loan", "credit", "cash", "debt", "interest", "teller", "vault"],
]


def documents():
    """Two themes that share only "bank"."""
    generator = np.random.default_rng(0)
    return (generator.choice([*THEMES[n % 2], "bank"], 40).tolist() for n in range(300))


@pytest.fixture(scope="module")
def ste_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ste")
    library.vocab(documents(), folder / "vocab")
    settings = library.SteSettings(topics=2, dim=16, epochs=8, sample=0, deterministic=True)
    library.train_ste(documents(), folder / "ste.bin", vocab=folder / "vocab", settings=settings)
    return folder / "ste.bin"


def test_importing_and_making_settings_needs_no_numpy():
    settings = [
        name
        for name in library.__all__
        if name[0].isupper() and name not in ("Model", "Index", "Match")
    ]
    code = (
        f"import sys; from jetools import {', '.join(settings)}; sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_type_checkers_and_python_see_the_same_names():
    stub = ast.parse(Path(library.__file__).with_suffix(".pyi").read_text())
    assert sorted(ast.literal_eval(stub.body[-1].value)) == library.__all__
    assert all(getattr(library, name).__name__ == name for name in library.__all__)
    assert not hasattr(library, "missing")


def test_the_manuals_examples_run_and_the_library_prints_nothing(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").write_text("".join(" ".join(tokens) + "\n" for tokens in documents()))
    Path("pairs.txt").write_text("river water 9\nloan cash 8\nfish debt 1\nmud vault 2\n")
    printed = []
    run_python("python.md", print=lambda *values: printed.append(values))
    assert printed[-1][1] == 4
    assert capfd.readouterr() == ("", "")


def test_token_lists_count_as_the_same_text_in_a_file_does(tmp_path):
    (tmp_path / "text").write_text("".join(" ".join(tokens) + "\n" for tokens in documents()))
    for name, corpus in {"a": documents, "b": lambda: tmp_path / "text"}.items():
        settings = library.VocabSettings(tokenizer="whitespace")
        library.vocab(corpus(), tmp_path / f"{name}.vocab", settings=settings)
        library.count_cooccurrences(corpus(), tmp_path / name, vocab=tmp_path / f"{name}.vocab")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_looking_words_up(small_wemap):
    path, saved = small_wemap
    model = library.load(path)
    assert list(model) == model.words == saved.vocabulary.words
    assert np.array_equal(model["paris"], saved.word_rows[2] + saved.context_rows[2])
    assert np.array_equal(model["PARIS"], model["Paris"])
    assert "CAFE\u0301" in model and "absent" not in model and 3 not in model
    with pytest.raises(KeyError, match=r"lacks 'pariss'\. Did you mean 'paris'"):
        model["pariss"]
    with pytest.raises(library.JetoolsError, match="needs an STE model"):
        model.senses("paris")


def test_one_side_is_a_view_of_the_file(small_wemap):
    owner = vectors = library.load(small_wemap[0], side="word").vectors
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner, mmap.mmap) and not vectors.flags.writeable


def test_queries_agree_with_gensim(table_model):
    model = table_model({f"w{i}": np.random.default_rng(i).normal(size=6) for i in range(200)})
    keyed = model.to_gensim()
    for ours, theirs in [
        (model.neighbors("w3", 7), keyed.most_similar("w3", topn=7)),
        (model.analogy("w1", "w2", "w3", 4), keyed.most_similar(["w2", "w3"], ["w1"], topn=4)),
    ]:
        assert list(dict(ours)) == list(dict(theirs))
        assert dict(ours) == pytest.approx(dict(theirs), abs=1e-5)
    assert model.similarity("w1", "w2") == pytest.approx(keyed.similarity("w1", "w2"), abs=1e-6)
    assert len(model.neighbors("w0", 1000)) == 199


def test_context_picks_the_planted_sense(ste_path):
    model = library.load(ste_path)
    assert [sense.share for sense in model.senses("bank")] == pytest.approx([0.5, 0.5], abs=0.1)
    for theme in THEMES:
        (sense,) = model.senses("bank", 5, context=" ".join(theme))
        assert set(dict(sense.neighbors)) <= set(theme)
        assert sense.topics == [model.infer(theme).argmax()]
        assert model.senses("bank", 5, topic=sense.topics[0])[0].neighbors[0][0] in theme
        assert set(model.topics(5)[sense.topics[0]].words) <= set(theme)
    with pytest.raises(library.UsageError, match="--topic must be from 0 to 1"):
        model.senses("bank", topic=2)


def test_avgsimc_of_a_trained_model_is_the_papers_double_sum(ste_path):
    model = library.load(ste_path)
    uses = [Occurrence("river mud", "bank", "", "fish"), Occurrence("", "bank", "", "loan debt")]
    first, second = (
        model.inferencer.token_posteriors(model.token_ids(f"{use.before} bank {use.after}"))[place]
        for use, place in zip(uses, (2, 0), strict=True)
    )
    senses = unit_rows(model.ste.sense_vectors(model.words.index("bank")))
    expected = (np.outer(first, second) * (senses @ senses.T)).sum()
    assert similarities(model, [uses])["avgsimc"][0] == pytest.approx(expected, abs=1e-5)


def test_senses_are_exported_under_their_topics(ste_path, tmp_path):
    library.export(ste_path, tmp_path / "senses", settings=library.ExportSettings(per_topic=True))
    model, senses = library.load(ste_path), library.load(tmp_path / "senses")
    assert sum(word.startswith("river#") for word in senses) == 1
    for topic in (0, 1):
        assert np.array_equal(senses[f"bank#{topic}"], model.senses("bank", topic=topic)[0].vector)
    assert library.info(ste_path, verify=True)["topics"] == 2


def test_the_neighbors_command_lists_senses_and_survives_an_unknown_word(jetools, ste_path):
    result = jetools("neighbors", ste_path, "rivver", "bank", "--top", 3, "--json", status=1)
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert sorted(row["topic"] for row in rows) == [0, 0, 0, 1, 1, 1]
    assert list(rows[0])[:4] == ["word", "topic", "neighbor", "similarity"]
    assert "Did you mean 'river'" in result.stderr
    assert len(jetools("neighbors", ste_path, "bank").stdout.splitlines()) == 3


def test_the_neighbors_command_on_one_vector_a_word(jetools, tmp_path):
    (tmp_path / "v.txt").write_text("a 1 0\nb 3 4\nc 0 0\n")
    row = json.loads(jetools("neighbors", "v.txt", "A", "--top", 1, "--json").stdout)
    found = {"neighbor": "b", "similarity": 0.6}
    assert row == {"word": "a", "topic": None, "sense": None, "guessed": False, **found}
