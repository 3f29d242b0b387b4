import random

import numpy as np
import pytest

import jetools
from jetools.corpus.batches import read_token_batches
from jetools.corpus.reading import blocks
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.corpus.tokens import store
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.formats import decoding
from jetools.runtime.errors import UsageError
from jetools.runtime.resources import Resources
from jetools.train.earlier import open_earlier
from jetools.train.text import read_text

TEXT, RESOURCES = TextOptions(), Resources(threads=2)


def whole(batches):
    ids, ends, names = [], [], []
    for batch in batches:
        ends += (batch.ends + len(ids)).tolist()
        ids += batch.ids.tolist()
        names += batch.names
    return ids, ends, names


@pytest.mark.parametrize("room", [0, 3000, 1 << 30])
@pytest.mark.parametrize("tokenizer", ["whitespace", "unicode"])
def test_reading_once_equals_the_two_stages(tokenizer, room, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 200)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 400)
    monkeypatch.setattr(store, "_room", lambda _: room)
    words = ["new", "york", "City", "city,", "of", "the", "Bank", "bank", "rare", "seldom"]
    rng = random.Random(0)
    weights = [9] * 8 + [0.02] * 2
    lines = (" ".join(rng.choices(words, weights, k=rng.choice([0, 3, 200]))) for _ in range(60))
    corpus, phrases, vocab = (tmp_path / name for name in ("c.txt", "p.txt", "v.bin"))
    corpus.write_text("\n".join(lines))
    phrases.write_text("new york\nbank of new york\n")
    settings = VocabSettings(tokenizer=tokenizer, phrases=phrases)
    jetools.vocab(corpus, vocab, settings=settings)
    expected = load_vocabulary(vocab)
    with (
        read_text([corpus], None, settings, TEXT, RESOURCES, named=True) as counted,
        read_text([corpus], vocab, VocabSettings(), TEXT, RESOURCES, named=True) as given,
    ):
        assert counted.vocabulary.digest() == expected.digest()
        assert counted.vocabulary.header() == expected.header()
        for shard, marks in (None, False), (None, True), ((0, 3), True), ((2, 3), False):
            flags = {"keep_unknown": marks, "mark_breaks": marks}
            text = TextOptions(shard=shard)
            right = whole(read_token_batches(corpus, expected, text, RESOURCES, True, **flags))
            assert whole(counted.batches(RESOURCES, shard=shard, **flags)) == right
            assert whole(given.batches(RESOURCES, shard=shard, **flags)) == right


def test_a_generator_serves_any_number_of_passes():
    corpus = (["a", "b", "a"] for _ in range(5))
    with read_text([corpus], None, VocabSettings(), TEXT, RESOURCES, named=True) as text:
        for _ in range(2):
            assert whole(text.batches(RESOURCES))[0] == [0, 1, 0] * 5


def test_options_for_counting_do_not_go_with_a_vocabulary():
    reading = read_text([[["a"]]], "v.bin", VocabSettings(min_count=5), TEXT, RESOURCES)
    with pytest.raises(UsageError, match="--min-count is for counting"), reading:
        pass


def test_an_update_inherits_what_is_not_given(tmp_path):
    (stop := tmp_path / "stop.txt").write_text("the\n")
    old = VocabSettings(min_count=2, tokenizer="words", stopwords=stop)
    corpus = [["The", "river", "bank"]] * 9
    jetools.vocab(corpus, vocab := tmp_path / "v.bin", settings=old)
    jetools.train_wemap(None, tmp_path / "m.bin", corpus=corpus, vocab=vocab)
    earlier, new = open_earlier(tmp_path / "m.bin", RESOURCES), [[["The", "Loan", "river"]] * 2]
    for settings, added in (VocabSettings(), ["loan"]), (VocabSettings(min_count=5), []):
        with read_text(new, None, settings, TEXT, RESOURCES, earlier=earlier) as text:
            assert text.vocabulary.words == ["bank", "river", *added]


def test_another_tools_words_are_all_kept(tmp_path):
    (vectors := tmp_path / "other.vec").write_text("3 2\nParis 1 0\nbank 0 1\nriver 1 1\n")
    corpus, earlier = [["river", "turbine"]] * 7, open_earlier(vectors, RESOURCES)
    jetools.vocab(corpus, tmp_path / "v.bin", settings=VocabSettings(extend=vectors))
    with read_text([corpus], None, VocabSettings(), TEXT, RESOURCES, earlier=earlier) as text:
        assert text.vocabulary.words == ["Paris", "bank", "river", "turbine"]
        assert text.vocabulary.digest() == load_vocabulary(tmp_path / "v.bin").digest()
        assert np.array_equal(earlier.match(text.vocabulary, RESOURCES).new_counts, [0, 0, 7, 7])
