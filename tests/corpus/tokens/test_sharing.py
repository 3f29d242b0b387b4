import numpy as np
import pytest

import jetools
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.corpus.tokens.sharing import SharedCorpus
from jetools.runtime.resources import Resources
from jetools.train.text import read_text


def ids(corpus, vocab, resources, **flags):
    with read_text(corpus, vocab, VocabSettings(), TextOptions(), resources, named=True) as text:
        batches = list(text.batches(resources, **flags))
    starts = np.cumsum([0, *(len(batch.ids) for batch in batches)])
    ends = [
        start + end for start, batch in zip(starts, batches, strict=False) for end in batch.ends
    ]
    names = [name for batch in batches for name in batch.names]
    return np.concatenate([batch.ids for batch in batches]).tolist(), ends, names


@pytest.mark.parametrize("threads", [1, 3])
def test_stages_that_share_a_corpus_read_it_once(threads, write, tmp_path, chunking):
    chunking(40, 80)
    path = write("a.txt", "".join(f"In New York, {n} of a. b.c. new york ran\n" for n in range(50)))
    resources, words = Resources(threads, temp_dir=tmp_path), tmp_path / "v.bin"
    settings = VocabSettings(tokenizer="unicode", phrases=write("p", "new york\nno such term"))
    jetools.vocab(path, words, settings=settings, resources=resources)
    passes = [{}, {"keep_unknown": True, "mark_breaks": True}, {"shard": (1, 3)}]
    expected = words.read_bytes(), [ids([path], words, resources, **flags) for flags in passes]
    assert b"new york" in expected[0] and b"no such" not in expected[0]
    with SharedCorpus([path], resources) as corpus:
        jetools.vocab(corpus, words, settings=settings, resources=resources)
        path.unlink()
        found = [ids(corpus, words, resources, **flags) for flags in passes]
    assert (words.read_bytes(), found) == expected
