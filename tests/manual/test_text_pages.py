import gzip
import json

import pytest

from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.resources import Resources
from tests.test_manual import run_commands

pytestmark = pytest.mark.full
TEXTS = [f"The supreme court sat. {word} came." for word in "Ann Bo Cy Di".split() * 10]  # noqa: SIM905


def words(folder):
    return load_vocabulary(folder / "vocab.bin", "auto", Resources()).words


def test_reading_text(tmp_path):
    workbook = pytest.importorskip("openpyxl").Workbook()
    for text in "Review", *TEXTS:
        workbook.active.append([text])
    workbook.save(tmp_path / "reviews.xlsx")
    (tmp_path / "opinions").mkdir()
    (tmp_path / "opinions/a.txt").write_text("\n".join(TEXTS))
    (tmp_path / "tickets.csv").write_text("\nHelp,".join(["Subject,Body", *TEXTS]))
    posts = "\n".join(json.dumps({"post": {"body": text}}) for text in TEXTS)
    (tmp_path / "posts.jsonl.gz").write_bytes(gzip.compress(posts.encode()))
    run_commands("text.md", tmp_path)
    assert "court" in words(tmp_path)


def test_the_vocabulary(tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/a.txt").write_text("\n".join(TEXTS))
    run_commands("vocabulary.md", tmp_path)
    assert any("supreme_court" in word for word in words(tmp_path))
    assert "the" not in words(tmp_path)
