import types

import numpy as np
import pytest

from jetools.corpus.batches import TokenBatch
from jetools.runtime.resources import Resources
from jetools.ste.settings import PAGE_TOKENS, PASSAGE_TOKENS, SteSettings
from jetools.ste.training import parts
from jetools.ste.training.parts import Splitter
from jetools.ste.training.typical import Candidate, distinct_documents
from tests.ste import planted
from tests.ste.conftest import load_ste

UNKNOWN = 50


def batches(documents, random):
    """Cut anywhere, also inside a document."""
    ids, ends = np.concatenate(documents).astype(np.uint32), np.cumsum([*map(len, documents)])
    done, start = 0, 0
    for stop in [*np.sort(random.integers(len(ids), size=6)), len(ids)]:
        ended = np.searchsorted(ends, stop, side="right")
        yield TokenBatch(ids[start:stop], ends[done:ended] - start, [*map(str, range(done, ended))])
        done, start = ended, stop


def expected_parts(documents, size):
    seen = set()
    for number, document in enumerate(documents):
        known = [word for word in document if word != UNKNOWN]
        count = -(-len(known) // size)
        for index in range(count):
            first, end = index * len(known) // count, (index + 1) * len(known) // count
            if (words := tuple(known[first:end])) not in seen:
                yield number, first, str(number), words
            seen.add(words)


@pytest.mark.parametrize("seed", range(6))
def test_ranks_get_every_distinct_passage_once_however_the_text_arrives(seed, monkeypatch):
    monkeypatch.setattr(parts, "TOKENS_AT_ONCE", 40)
    random, ranks, found = np.random.default_rng(seed), 1 + seed % 3, []
    documents = [random.integers(UNKNOWN + 1, size=n) for n in random.choice([0, 1, 9, 150], 12)]
    documents += documents[:4]
    for rank in range(ranks):
        team = types.SimpleNamespace(rank=rank, size=ranks)
        splitter = Splitter(SteSettings(topics=2, split_docs=10), UNKNOWN, 200, Resources(), team)
        for run in splitter.parts(batches(documents, random)):
            texts = np.split(run.ids, np.cumsum(run.lengths))[:-1]
            for place, owner, words in zip(run.places, run.owners, texts, strict=True):
                found.append((*place, run.names[owner], tuple(words)))
    assert sorted(found) == list(expected_parts(documents, 10))


def test_copies_neither_win_a_topic_nor_fill_its_typical_documents(train, folder, tmp_path):
    lines = (folder / "train.txt").read_text().splitlines()
    notice = " ".join(f"t{topic}w{word}" for word in range(30, 40) for topic in range(4))
    lines = [*lines, *[notice] * 1000]
    (tmp_path / "copies.txt").write_text("\n".join(lines))
    model = load_ste(train(tmp_path / "copies.txt"))
    np.testing.assert_allclose(model.topic_shares, 0.25, atol=0.07)
    typical = [lines[number] for number in np.concatenate(model.typical_passages)[:, 0]]
    assert len(set(typical)) == 80
    assert load_ste(train(tmp_path / "copies.txt", keep_copies=True)).topic_shares.max() > 0.5


def test_a_near_copy_or_a_second_passage_is_not_another_typical_document():
    text, other = np.arange(50), np.arange(50)[::-1]
    ranked = [(0, text), (1, np.append(text[2:], 7)), (0, other), (2, other), (3, text[:2])]
    chosen = distinct_documents(Candidate(0, "", (number, 0, 0), ids) for number, ids in ranked)
    assert [candidate.place[0] for candidate in chosen] == [0, 2, 3]


def test_a_few_repeated_lines_are_still_trained_on(train, tmp_path):
    (tmp_path / "a.txt").write_text("river bank\n" * 500)
    assert load_ste(train(tmp_path / "a.txt", epochs=1)).document_count == 500


def test_typical_passages_are_found_by_place_when_ids_repeat(train, tmp_path):
    random = np.random.default_rng(0)
    halves = [[planted.document((d + k) % 4, random, 20)[:40] for k in (0, 1)] for d in range(200)]
    rows = ["" if d % 10 == 0 else " ".join(a + b) for d, (a, b) in enumerate(halves)]
    (tmp_path / "a.csv").write_text("id,text\n" + "".join(f"same,{row}\n" for row in rows))
    model = load_ste(train(tmp_path / "a.csv", split_docs=40))
    assert (model.corpus_documents, model.document_count) == (180, 360)
    for names, places in zip(model.typical_documents, model.typical_passages, strict=True):
        assert len(names) == len(set(places[:, 0])) == 20
        assert len({(number + first // 40) % 4 for number, first, _ in places}) == 1
        assert (places[:, 2] - places[:, 1] == 40).all()


def test_no_bigram_spans_a_dropped_word(train, folder, tmp_path):
    text = (folder / "train.txt").read_text().replace("first0 last0", "first0 unseen last0")
    (tmp_path / "gaps.txt").write_text(text)
    model = load_ste(train(tmp_path / "gaps.txt", epochs=1))
    bigrams = {tuple(model.vocabulary.words[w] for w in row[:2]) for row in model.bigrams.table}
    assert ("first1", "last1") in bigrams and ("first0", "last0") not in bigrams


@pytest.mark.parametrize(("phrases", "size"), [(25, PAGE_TOKENS), (600, PASSAGE_TOKENS)])
def test_only_long_documents_are_cut_into_paragraphs(train, tmp_path, phrases, size):
    model = load_ste(train(planted.write(tmp_path / "a.txt", 20, 0, phrases), epochs=1))
    assert (model.settings.split_docs, model.constants.passage_tokens) == (size, PASSAGE_TOKENS)
