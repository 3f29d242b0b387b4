"""The manual's commands run, and what it points to exists."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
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


def run_python(page, **names):
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
        exec(block, names)
    return names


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


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def links(page):
    """The file and the anchor of each link within the project."""
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose(page)):
        yield (page.parent / (path or page.name)).resolve(), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("experiments/**/*.md")]
    found = [(page.name, *link) for page in pages for link in links(page)]
    assert len(found) > 100
    assert [
        (name, target.name, anchor)
        for name, target, anchor in found
        if not target.exists() or (anchor and anchor not in anchors(target))
    ] == []


def test_the_readme_links_to_every_page():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/*.md")} - linked == set()


def test_the_contributors_page_names_real_files():
    page = (ROOT / "docs/contributing.md").read_text()
    paths = re.findall(r"`((?:jetools|csrc|tests)/[^`]*)`", page)
    assert len(paths) > 30
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_citation_has_the_current_version():
    assert f"\nversion: {jetools.__version__}\n" in (ROOT / "CITATION.cff").read_text()


@pytest.mark.full
def test_from_a_table_to_findings(tmp_path):
    random = np.random.default_rng(0)
    speeches = (" ".join(["energy", *planted.document(n % 4, random)]) for n in range(240))
    rows = [f"{1790 + n},{'AB'[n % 2]},{speech}\n" for n, speech in enumerate(speeches)]
    (tmp_path / "speeches.csv").write_text("".join(["year,party,speech\n", *rows]))
    assert "suggested" in run_commands("findings.md", tmp_path)
    assert "Diplomacy" in (tmp_path / "shares.csv").read_text().splitlines()[0]
    assert "Diplomacy" in (tmp_path / "results/report.html").read_text()
