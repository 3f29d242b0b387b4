"""A caller's documents, as lists of tokens in any iterable, which may be readable only once."""

import itertools
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jetools.corpus.reading.documents import INNER_SPACE, NO_FIELDS, Document
from jetools.corpus.reading.findings import Findings
from jetools.runtime.errors import UsageError

_BLANKS_TO_INNER = str.maketrans(" \t\n\r\0", 5 * INNER_SPACE)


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
    documents: Iterable[Any], fields: Sequence[str], findings: Findings
) -> Iterator[Document]:
    if fields:
        raise UsageError(
            f"lists of tokens have no field {fields[0]!r}. "
            "Give the corpus as a CSV, JSON Lines or Parquet file."
        )
    for number, document in enumerate(documents, 1):
        text = token_list_text(document, f"document {number} of the corpus")
        findings.has_spaced_tokens |= INNER_SPACE in text
        yield Document(str(number), text.encode(errors="replace"), NO_FIELDS)


def token_list_text(document: Any, label: str = "the document") -> str:
    """A list of strings or integers as text, in which INNER_SPACE keeps each item in one piece."""
    if type(document) is not list:
        is_text = isinstance(document, str | bytes)
        if is_text or not isinstance(document, Iterable) or _is_record(document):
            raise _not_tokens(label, f"is {document!r:.40}")
        document = document.tolist() if hasattr(document, "tolist") else list(document)
    try:
        text = " ".join(document)
    except TypeError:
        for kind in set(map(type, document)):
            if kind is bool or not issubclass(kind, str | numbers.Integral):
                raise _not_tokens(label, f"holds an item of type {kind.__name__}") from None
        text = " ".join(document := list(map(str, document)))
    if has_split_tokens(text, len(document)):
        return " ".join([token.translate(_BLANKS_TO_INNER) for token in document])
    return text


def _not_tokens(label: str, problem: str) -> UsageError:
    return UsageError(
        f"{label} {problem}. Give each document as a list of its tokens, which are strings or "
        "integers, as in [['river', 'bank'], ['money']]."
    )


def has_split_tokens(text: str, tokens: int) -> bool:
    """Whether `text`, which is so many tokens joined by spaces, has any other blanks."""
    return text.count(" ") >= max(tokens, 1) or "\t" in text or "\n" in text or "\r" in text


def _is_record(items: object) -> bool:
    """A dict, named tuple or data frame, which would yield its keys or fields as tokens."""
    return isinstance(items, Mapping) or hasattr(items, "_fields") or hasattr(items, "columns")
