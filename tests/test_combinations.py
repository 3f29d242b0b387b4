"""Features used one after the other, since most faults lie between two of them."""

import csv
import random

import numpy as np
import pytest
from gensim.models import KeyedVectors

import jetools
from tests.ste import planted

NOUNS = ["经济", "农业", "教育", "城市", "技术", "市场", "政府", "企业", "文化", "历史"]
SMALL = {"dim": 8, "min_count": 1, "threads": 1, "tokenizer": "unicode"}


@pytest.mark.parametrize("seed", range(2))
def test_phrases_then_an_export(seed, tmp_path):
    draw = random.Random(seed)
    lines = (
        "".join([*draw.choices(NOUNS, k=4), term, *draw.choices(NOUNS, k=4)])
        for term in ["现代化", "区块链", " new york "] * 40
    )
    (text := tmp_path / "text").write_text("。\n".join(lines), "utf-8")
    jetools.phrases(text, tmp_path / "phrases")
    model = jetools.train_wemap(text, phrases=tmp_path / "phrases", **SMALL)
    jetools.export(model, tmp_path / "exported")
    exported = KeyedVectors.load_word2vec_format(tmp_path / "exported")
    for written, token in ("现代化", "现代_化"), ("区块链", "区块_链"), ("new_york", "new_york"):
        assert np.array_equal(exported[written], model.vectors[model.words.index(token)])


@pytest.mark.parametrize("seed", range(2))
def test_a_stop_list_then_an_update_then_a_report(seed, tmp_path):
    draw = np.random.default_rng(seed)
    for name, extra in ("old", "Zelda"), ("new", "Zelda newcomer Jane Doe newcomer"):
        lines = (f"{' '.join(planted.document(n % 4, draw))} {extra}.\n" for n in range(80))
        (tmp_path / name).write_text("".join(lines))
    (tmp_path / "names").write_text("Zelda\nJane Doe\n")
    first, second, page = (tmp_path / name for name in ("first.bin", "second.bin", "page.html"))
    jetools.train_wemap(tmp_path / "old", first, stopwords=tmp_path / "names", **SMALL)
    updated = jetools.train_wemap(tmp_path / "new", second, init_from=first, threads=1)
    jetools.write_report(second, page)
    assert "newcomer" in page.read_text("utf-8")
    for name in "zelda", "jane":
        assert not any(name.encode() in path.read_bytes().lower() for path in (second, page))
    assert np.allclose(*updated.embed(["river Zelda Jane Doe shore", "river shore"]))


def test_formulas_then_an_export_then_an_evaluation(table_model, tmp_path):
    words = ["=1+1", "-2+3", "'=x", "@user", "+A1", "plain"]
    model = table_model(dict(zip(words, np.random.default_rng(0).normal(size=(6, 3)), strict=True)))
    for format in "tsv", "projector":
        jetools.export(model, path := tmp_path / "v.tsv", settings=jetools.ExportSettings(format))
        assert jetools.load(path).words == words
    with open(tmp_path / "v.metadata.tsv") as labels, open(tmp_path / "pairs", "w") as pairs:
        cells = labels.read().split()
        rows = zip(cells, cells[1:], range(5), strict=False)
        csv.writer(pairs).writerows(rows)
    assert not any(cell[0] in "=+-" for cell in cells)
    assert jetools.evaluate(jetools.SimilarityTask(), model, tmp_path / "pairs")[0].covered == 5
