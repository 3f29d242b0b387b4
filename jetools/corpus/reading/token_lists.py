"""A caller's documents, as lists of tokens in any iterable, which may be readable only once."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jetools.corpus.reading.documents import NO_FIELDS, Document
from jetools.corpus.reading.findings import Findings
from jetools.formats.oddities import Oddity
from jetools.runtime.errors import UsageError

SPLIT_TOKEN = Oddity(
    "document",
    "tokens with blanks in them were split, in {count} (first: {first}). "
    "Join a phrase with _ to keep it whole.",
)


class _Started:
    """An iterable whose first item has been looked at. The first pass goes on from there.

    Nothing shows beforehand whether an iterable starts afresh: tqdm(generator) does not. So a
    later pass is an error if it gives another number of items.
    """

    def __init__(self, items: Iterable[Any]) -> None:
        self._items = items
        self._rest: Iterator[Any] | None = iter(items)
        self.first = list(itertools.islice(self._rest, 1))
        self._count: int | None = None

    def __iter__(self) -> Iterator[Any]:
        rest, self._rest, count = self._rest, None, 0
        for item in self._items if rest is None else itertools.chain(self.first, rest):
            count += 1
            yield item
        if rest is None and count != self._count and (self._count is not None or not count):
            raise UsageError(
                "the corpus gave other documents when it was read again, as a generator does. "
                "Give a list, or a file."
            )
        self._count = count


def peek(items: Any) -> tuple[list[Any], Iterable[Any]]:
    """A list of the first item, if there is one, and an iterable of all the items."""
    if not isinstance(items, Iterable) or isinstance(items, bytes):
        raise UsageError(f"a corpus is made of paths or of token lists, not of {items!r:.40}.")
    if _is_record(items):
        raise UsageError(
            f"a corpus is made of paths or of token lists, not of {type(items).__name__} objects. "
            "Give the tokens of the text alone, as in (row['text'].split() for row in rows)."
        )
    if isinstance(items, Sequence):
        return list(itertools.islice(items, 1)), items
    started = items if isinstance(items, _Started) else _Started(items)
    return started.first, started


def with_first_item(items: Iterable[Any], first: Any) -> Iterable[Any]:
    """Puts what `peek` returned for the first item in its place. `items` are from `peek` too."""
    if isinstance(items, _Started):
        items.first = [first]
        return items
    return [first, *itertools.islice(items, 1, None)]


def token_list_documents(
    documents: Iterable[Iterable[str]], fields: Sequence[str], findings: Findings
) -> Iterator[Document]:
    if fields:
        raise UsageError(
            f"lists of tokens have no field {fields[0]!r}. "
            "Give the corpus as a CSV, JSON Lines or Parquet file."
        )
    for number, document in enumerate(documents, 1):
        is_list = type(document) is list or (
            isinstance(document, Iterable)
            and not isinstance(document, str)
            and not _is_record(document)
        )
        tokens: list[Any] = list(document) if is_list else [None]
        try:
            text = " ".join(tokens)
        except TypeError as error:
            raise UsageError(
                f"document {number} of the corpus is not a list of strings. "
                "Give each document as a list of its tokens."
            ) from error
        if has_split_tokens(text, len(tokens)):
            findings.add(SPLIT_TOKEN, f"document {number}")
        yield Document(str(number), text.encode(errors="replace"), NO_FIELDS)


def has_split_tokens(text: str, tokens: int) -> bool:
    """Whether `text`, which is so many tokens joined by spaces, has any other blanks."""
    return text.count(" ") >= max(tokens, 1) or "\t" in text or "\n" in text or "\r" in text


def _is_record(items: object) -> bool:
    """A dict, named tuple or data frame, which would yield its keys or fields as tokens."""
    return isinstance(items, Mapping) or hasattr(items, "_fields") or hasattr(items, "columns")
