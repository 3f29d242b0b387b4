"""The examples of the pages on text vectors, search and items."""

import pytest

from tests.formats.test_model2vec import static_model
from tests.test_manual import run_commands, run_python

pytestmark = pytest.mark.full
TEXTS = [
    "I lost my card at the river",
    "the exchange rate of my money",
    "my bank card is playing up",
]


@pytest.fixture
def tickets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"T-{1000 + n},{TEXTS[n % 3]} number {n}\n" for n in range(60))
    (tmp_path / "tickets.csv").write_text("".join(["id,text\n", *rows]))
    return tmp_path


def test_search(tickets, capsys):
    assert TEXTS[0] in run_commands("search.md", tickets).splitlines()[1]
    run_python("search.md")
    assert TEXTS[1] in capsys.readouterr().out.splitlines()[10]


def test_embedding(tickets, jetools):
    static_model(tickets / "potion-base-8M")
    jetools("train-wemap", "tickets.csv", "-o", "wemap.bin")
    run_commands("embedding.md", tickets)
    names = run_python("embedding.md", texts=TEXTS, labels=[0, 1, 2])
    assert names["classifier"].predict(["exchange rate"]) == [1]


def test_items(tmp_path):
    sessions = (" ".join(f"SKU{n + step:04}" for step in range(4)) + "\n" for n in range(90))
    (tmp_path / "sessions.txt").write_text("".join(sessions))
    assert "SKU0043" in run_commands("items.md", tmp_path)
    names = run_python("items.md")
    assert names["profiles"].shape[0] == 3 and len(names["nodes"]) == 4
