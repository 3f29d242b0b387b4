from types import SimpleNamespace

import numpy as np
import pytest

from jetools.api.evaluate import evaluate
from jetools.evaluation.settings import ScwsTask, WicTask
from jetools.evaluation.tasks import in_context
from jetools.evaluation.tasks.in_context import Occurrence, similarities
from jetools.evaluation.tasks.wic import best_threshold
from jetools.runtime.errors import JetoolsError


@pytest.fixture
def model(table_model):
    """Only "river" and "money" have weight; they cancel, so the mean context is zero."""
    model = table_model({"bank": [2, 0], "shore": [3, 4], "river": [0, 3], "money": [0, -1]})
    weights = np.array([0, 0, 1, 1]) / model.vocabulary.counts
    model.inverse_document_frequencies = weights
    return model


def use(context, word="bank"):
    return Occurrence("The", word, word, context)


def test_contextual_on_paper(model):
    # The mixed vectors are (1, 0.25) and (1, -0.25), with a cosine of (1 - 1/16) / (1 + 1/16).
    found = similarities(model, [(use("river."), use("Money")), (use("river"), use("", "absent"))])
    assert found["contextual"][0] == pytest.approx(15 / 17)
    assert found["avgsimc"][0] == found["maxsimc"][0] == found["plain"][0] == 1
    assert np.isnan(found["contextual"][1])


def test_the_context_is_centred(table_model):
    model = table_model({"bank": [1, 0], "river": [1, 0], "money": [0, 1]})
    model.inverse_document_frequencies = np.array([0, 1, 1]) / model.vocabulary.counts
    # About (0.5, 0.5), the two contexts point along (1, -1) and (-1, 1).
    step = 0.25 / np.sqrt(2)
    first, second = np.array([1 + step, -step]), np.array([1 - step, step])
    cosine = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    found = similarities(model, [(use("river"), use("money"))])
    assert found["contextual"][0] == pytest.approx(cosine)


def test_avgsimc_and_maxsimc_on_paper(model, monkeypatch):
    # The senses have a cosine of 0.6, and the posteriors are (0.9, 0.1) and (0.2, 0.8):
    # 0.9 * 0.2 + 0.1 * 0.8 + 0.6 * (0.9 * 0.8 + 0.1 * 0.2) = 0.704.
    monkeypatch.setattr(in_context, "_posteriors", lambda *_: np.array([[0.9, 0.1], [0.2, 0.8]]))
    topics = SimpleNamespace(topic_vectors=lambda **_: lambda word: np.array([[2.0, 0], [3, 4]]))
    model.ste, model.topic_model = object(), lambda _feature: topics
    found = similarities(model, [(use("river"), use("money"))])
    assert [found["avgsimc"][0], found["maxsimc"][0]] == pytest.approx([0.704, 0.6])
    # The expected unit vectors are (0.96, 0.08) and (0.68, 0.64).
    lengths = np.hypot(0.96, 0.08) * np.hypot(0.68, 0.64)
    assert found["expected"][0] == pytest.approx(0.704 / lengths)


def test_scws_ranks_by_context(tmp_path, model):
    rows = [("bank", "river", 9), ("bank", "money", 5), ("shore", "river", 2), ("absent", "", 1)]
    lines = [
        f'{i}\tbank\tn\t{word}\tn\t" <b> Banks </b> river\t{context} <b> {word} </b>\t{rating}\t1\n'
        for i, (word, context, rating) in enumerate(rows)
    ]
    (tmp_path / "ratings").write_text("".join(lines))
    found = {s.metric: s for s in evaluate(ScwsTask(), model, tmp_path / "ratings")}
    # Without the context the first two tie: ranks (2.5, 2.5, 1) against (3, 2, 1).
    assert found["avgsimc"].value == found["spearman"].value == pytest.approx(np.sqrt(3) / 2)
    assert (found["contextual"].value, found["contextual"].covered) == (pytest.approx(1), 3)
    (tmp_path / "ratings").write_text(lines[0] + lines[1].replace("</b>", ""))
    with pytest.raises(JetoolsError, match="line 2: each context must mark"):
        evaluate(ScwsTask(), model, tmp_path / "ratings")


def test_the_threshold_is_the_best_one():
    generator = np.random.default_rng(0)
    for _ in range(50):
        values, same = generator.integers(6, size=12).astype(float), generator.random(12) < 0.5
        best = max(((values > cut) == same).sum() for cut in range(-1, 6))
        assert ((values > best_threshold(values, same)) == same).sum() == best


def write_split(folder, name, rows):
    lines = [f"bank\tN\t1-0\t{first} banks .\tBank {second}\n" for first, second, _ in rows]
    (folder / f"{name}.data.txt").write_text("".join(lines))
    (folder / f"{name}.gold.txt").write_text("".join(f"{gold}\n" for *_, gold in rows))


def test_wic_fits_on_the_training_split_alone(tmp_path, model):
    write_split(tmp_path, "dev", [("river", "river", "T"), *[("river", "money", "T")] * 3])
    with pytest.raises(JetoolsError, match=r"needs train\.data\.txt"):
        evaluate(WicTask(), model, tmp_path)
    write_split(tmp_path, "train", [("money", "money", "T"), ("river", "money", "F")])
    for data in (tmp_path, [tmp_path / "train.data.txt", tmp_path / "dev.data.txt"]):
        row = evaluate(WicTask(), model, data)[0].as_dict()
        assert (row["dataset"], row["method"], row["value"]) == ("dev.data.txt", "contextual", 0.25)
        assert row["threshold"] == pytest.approx(16 / 17)
    assert evaluate(WicTask(split="tune"), model, tmp_path)[0].value == 1
    write_split(tmp_path, "dev", [("river", "river", "T"), ("river", "money", "maybe")])
    with pytest.raises(JetoolsError, match=r"dev\.gold\.txt, line 2"):
        evaluate(WicTask(), model, tmp_path)
