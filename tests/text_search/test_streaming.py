import csv
import gzip
import io

import numpy as np
import pytest

from jetools.api.embed import embed
from jetools.corpus.reading import blocks
from jetools.corpus.reading.documents import Piece
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.resources import Resources
from jetools.text_search import streaming
from tests.text_search.planted import DIM, WORDS, planted, texts
from tests.wemap.synthetic import write_wemap


@pytest.mark.parametrize("seed", range(5))
def test_batches_hold_whole_documents_wherever_the_text_is_cut(monkeypatch, seed):
    monkeypatch.setattr(streaming, "BATCH_DOCUMENTS", 3)
    lines = [text.encode() + b"\n" for text in texts(40, seed)]
    whole, names = b"".join(lines), iter(map(str, range(40)))
    cuts = np.sort(np.random.default_rng(seed).integers(len(whole), size=12)).tolist()
    parts = [whole[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    pieces = [Piece(part, [next(names) for _ in range(part.count(b"\n"))]) for part in parts]
    done = 0
    for batch in streaming.document_batches(pieces, "corpus", 1000):
        assert batch.first == done
        done += batch.count
        assert 0 < batch.count <= 3
        assert batch.text == b"".join(lines[batch.first : done])
        assert batch.names == list(map(str, range(batch.first, done)))
    assert done == 40


def test_a_document_past_the_limit_is_refused_before_its_end():
    pieces = iter([Piece(b"short\n")] + [Piece(b"x " * (1 << 18))] * 10)
    with pytest.raises(JetoolsError, match="corpus: document 2 is longer than the limit of 1 MiB"):
        list(streaming.document_batches(pieces, "corpus", 1 << 20))
    assert list(pieces)


@pytest.mark.parametrize("threads", [1, 3])
def test_every_layout_and_output_gives_the_rows_of_the_model(tmp_path, monkeypatch, threads):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 500)
    monkeypatch.setattr(streaming, "BATCH_DOCUMENTS", 16)
    model, documents, resources = planted(), texts(60), Resources(threads)
    documents[30] = " ".join(WORDS * 800)  # longer than a batch usually is
    wanted = model.embed(documents)
    (tmp_path / "a.txt").write_text("".join(f"{text}\n" for text in documents), "utf-8")
    with open(tmp_path / "a.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(documents)])
    for corpus in (tmp_path / "a.txt", tmp_path / "a.csv", (text.split() for text in documents)):
        assert np.array_equal(embed(model, corpus, resources=resources), wanted)
    for name, opener in {"rows.npy": open, "rows.npy.gz": gzip.open}.items():
        embed(model, tmp_path / "a.txt", tmp_path / name, resources=resources)
        with opener(tmp_path / name, "rb") as file:
            assert np.array_equal(np.load(file), wanted)


def test_the_output_never_replaces_an_input(tmp_path):
    (tmp_path / "corpus").mkdir()
    (corpus := tmp_path / "corpus" / "a.txt").write_text("text\n")
    write_wemap(model := tmp_path / "model.bin", planted().trained)
    for output in (corpus, model):
        with pytest.raises(UsageError, match="would replace an input"):
            embed(model, corpus.parent, output)


def test_the_command_in_a_pipe(jetools, tmp_path):
    write_wemap(tmp_path / "model.bin", planted().trained)
    done = jetools("embed", "model.bin", "--spelling-dim", 8, input=f"{WORDS[0]}\n\nzz".encode())
    rows = np.load(io.BytesIO(done.stdout))
    assert rows.shape == (3, DIM + 8)
    assert np.linalg.norm(rows, axis=1) == pytest.approx([1, 0, 1])
    assert "1 document had no word" in done.stderr
