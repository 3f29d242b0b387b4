import collections
import io

import numpy as np
import pytest
from tqdm import tqdm

from jetools.corpus.reading.sources import as_sources
from jetools.corpus.settings import TextOptions
from jetools.runtime.errors import UsageError
from tests.corpus.documents import read_documents

LISTS = [["a", "b"], ["c"], [], ["d", "e"]]
Tagged = collections.namedtuple("Tagged", "words tags")


class Once:
    """It is no iterator, yet a second pass goes on where the first one stopped."""

    def __init__(self, items):
        self.rest = list(items)

    def __iter__(self):
        while self.rest:
            yield self.rest.pop(0)


def read(corpus):
    return [text.split() for _, text in read_documents(corpus, TextOptions())]


@pytest.mark.parametrize(
    "make",
    [
        lambda: Once(LISTS),
        lambda: tqdm(iter(LISTS), file=io.StringIO()),
        lambda: Once(map(Once, LISTS)),
        lambda: list(map(Once, LISTS)),
        lambda: [Once(LISTS[:2]), Once(LISTS[2:])],
        lambda: Once([Once(map(Once, LISTS))]),
        lambda: np.array([np.array(tokens, str) for tokens in LISTS], object),
    ],
)
def test_no_document_is_lost_however_often_the_corpus_is_looked_at(make):
    assert read(make()) == LISTS
    assert read(as_sources(as_sources(make()))) == LISTS


def test_integers_are_tokens():
    assert read([[1, "b"], [np.int32(3)]]) == [["1", "b"], ["3"]]
    assert read(np.arange(4).reshape(2, 2)) == [["0", "1"], ["2", "3"]]


def test_a_second_pass_is_whole_or_an_error():
    again, once = as_sources(dict(enumerate(LISTS)).values()), as_sources(Once(LISTS))
    assert read(again) == read(again) == read(once) == LISTS
    with pytest.raises(UsageError, match="read again"):
        read(once)


@pytest.mark.parametrize(
    "corpus",
    [
        [{"text": "a b"}],
        [["a"], {"text": "a b"}],
        [collections.Counter("ab")],
        {"first": ["a", "b"]},
        [Tagged(["a", "b"], ["d1"])],
        [[1.5, 2], [3]],
        [["a", None]],
        ["a river bank", "money"],
        [b"a b"],
        io.StringIO("a b\nc\n"),
    ],
)
def test_other_items_are_refused(corpus):
    with pytest.raises(UsageError, match="token"):
        read(corpus)
