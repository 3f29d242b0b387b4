"""The manual's commands run, and what it points to exists."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import jetools
from tests.ste import planted

ROOT = Path(__file__).parents[1]


def run_commands(page, folder):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = ["bash", "-exo", "pipefail", "-c", "".join(blocks)]
    environment = {**os.environ, "PATH": path}
    return subprocess.check_output(script, cwd=folder, env=environment, text=True)


@pytest.mark.full
def test_the_tutorial(tmp_path):
    (tmp_path / "bin").symlink_to(ROOT / "bin")
    assert "server#" in run_commands("tutorial.md", tmp_path)
    assert (tmp_path / "demo/tutorial/report.html").exists()
    assert len(jetools.load(tmp_path / "demo/tutorial/ste.bin").senses("frame")) > 1


@pytest.mark.full
def test_moving_from_other_tools(tmp_path):
    planted.write(tmp_path / "corpus.txt", 100, seed=0)
    (tmp_path / "SimLex-999.txt").write_text("river shore 9\nriver loan 1\nloan money 8\n")
    run_commands("migrating.md", tmp_path)
    assert jetools.load(tmp_path / "vectors.txt").vectors.shape[1] == 50
    assert "river" in jetools.load(tmp_path / "vectors.bin")


def test_the_architecture_page_names_real_files():
    page = (ROOT / "docs/architecture.md").read_text()
    paths = re.findall(r"`((?:jetools|csrc|tests)/[^`]*)`", page)
    assert len(paths) > 30
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_citation_has_the_current_version():
    assert f"\nversion: {jetools.__version__}\n" in (ROOT / "CITATION.cff").read_text()
