import pytest

import jetools
from tests.ste import planted
from tests.test_manual import run_commands, run_python


@pytest.mark.full
def test_the_examples_of_the_readme(tmp_path):
    (tmp_path / "corpus").mkdir()
    text = planted.write(tmp_path / "corpus/a.txt", 400, seed=0).read_text()
    (tmp_path / "speeches.csv").write_text(f"speech\n{text}")
    # The make lines would run these tests again, so they get empty targets.
    (tmp_path / "Makefile").write_text("demo test:\n")
    assert "vault" in run_commands("../README.md", tmp_path)
    assert "river" in jetools.load(tmp_path / "vectors.vec")
    assert (tmp_path / "out/report.html").exists()
    sentences = [line.split() for line in text.splitlines()]
    assert "bank" in run_python("../README.md", jetools=jetools, sentences=sentences)["model"]
