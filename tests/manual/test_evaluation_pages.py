import pytest

import jetools
from tests.evaluation import downstream_data as data
from tests.test_manual import run_commands

pytestmark = pytest.mark.full
FRUIT, TOOL, CITY = (data.WORDS_OF[kind] for kind in data.KINDS)


@pytest.fixture
def folder(tmp_path):
    texts = [line.split("\t")[1].split() for n in (0, 1) for line in labelled(600, n)]
    jetools.train_wemap(texts, tmp_path / "wemap.bin", dim=8, min_count=1, threads=1)
    data.write_model(tmp_path / "glove.txt", data.planted_model())
    return tmp_path


def labelled(count, half):
    return data.labelled_lines(count, half).splitlines()


def test_export(folder):
    assert "word2vec-binary" in run_commands("export.md", folder)


def test_evaluation(folder):
    pairs = (f"{FRUIT[n]},{(FRUIT, TOOL)[n % 2][n + 1]},{9 - 8 * (n % 2)}\n" for n in range(12))
    questions = (f"{FRUIT[n]} {TOOL[n]} {FRUIT[n + 1]} {TOOL[n + 1]}\n" for n in range(12))
    data.write_files(folder, {"pairs.csv": "".join(pairs), "questions.txt": "".join(questions)})
    printed = run_commands("evaluation.md", folder)
    assert "spearman" in printed and "accuracy_3cosmul" in printed


def test_downstream(folder):
    documents = (f"<DOC><DOCNO>{n}</DOCNO>{FRUIT[n]} {CITY[n]}</DOC>\n" for n in range(15))
    topics = (f"<top><num>{n}</num><title>{FRUIT[n]}</title></top>\n" for n in range(15))
    files = {
        "tickets.csv": "\n".join(["queue\tbody", *labelled(60, 0)]).replace("\t", ","),
        "collection/documents": "".join(documents),
        "collection/topics": "".join(topics),
        "collection/judgements": "".join(f"{n} 0 {n} 1\n" for n in range(15)),
        "eng.train": data.tagged_lines(60, 0),
        "eng.testb": data.tagged_lines(20, 1),
    }
    printed = run_commands("downstream.md", data.write_files(folder, files))
    assert all(baseline in printed for baseline in ("tfidf", "bm25", "no-vectors"))
