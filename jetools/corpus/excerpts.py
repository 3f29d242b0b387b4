"""Cuts what is quoted from a text: sentences, openings, and excerpts with marked words."""

import re
from collections import deque
from collections.abc import Collection

import numpy as np

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.arrays import Counts

# An excerpt is a few lines on a topic's card. The limit on characters is for unspaced scripts.
EXCERPT_WORDS = 55
EXCERPT_CHARACTERS = 440
# An excerpt starts with its first keyword's sentence, if that began at most so many words earlier.
SENTENCE_REACH = 20
# Otherwise it starts so many words before the keyword, which is then read in context.
LEAD_IN_WORDS = 5
ELLIPSIS = "…"
# Where no sentence ends for twice so many bytes, the text is cut about this often.
SENTENCE_BYTES = 200

# Chinese and Japanese have no spaces, so their punctuation ends a "word" too.
_WORD = re.compile(r"[^\s。！？、，]+[。！？、，]*\s?")
_SENTENCE_END = re.compile(r"(\w{3}[.!?][\"”’)]?\s|[。！？])$")


def line_bounds(text: bytes) -> Counts:
    """Line i is text[bounds[i] : bounds[i + 1]], with its LF. The last line has none."""
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
    return np.concatenate([[0], ends + 1, [len(text)]])


def sentence_lines(text: bytes) -> tuple[bytes, Counts]:
    """The text and a final LF, with an LF for the space after each sentence; and `line_bounds`."""
    codes = np.frombuffer(text + b"\n", np.uint8).copy()
    before, is_space = codes[:-1], codes[1:] == ord(" ")
    is_stop = (before == ord(".")) | (before == ord("!")) | (before == ord("?"))
    codes[1 + np.flatnonzero(is_stop & is_space)] = ord("\n")
    # The text is laid out in rows, and a row with no end in or just before it is cut at a space.
    rows = codes[: len(codes) - len(codes) % SENTENCE_BYTES].reshape(-1, SENTENCE_BYTES)
    is_open = ~(rows == ord("\n")).any(axis=1)
    long = 1 + np.flatnonzero(is_open[1:] & is_open[:-1])
    spaces = long * SENTENCE_BYTES + (rows[long] == ord(" ")).argmax(axis=1)
    codes[spaces[codes[spaces] == ord(" ")]] = ord("\n")
    return (lines := codes.tobytes()), line_bounds(lines)[:-1]


class Openings:
    """The first `size` bytes of the documents of recent blocks, cut out only when asked for."""

    def __init__(self, size: int) -> None:
        self._size, self._unfinished, self._ended = size, b"", 0
        # The numbers of the documents that end in a block, and its text from the first one's start.
        self._blocks: deque[tuple[range, bytes]] = deque()
        self._bounds: Counts | None = None

    def add(self, text: bytes, documents: int) -> None:
        """Takes the next block of a corpus, in which so many `documents` end."""
        text = self._unfinished + text
        if documents:
            self._blocks.append((range(self._ended, self._ended + documents), text))
            self._ended += documents
        start = text.rfind(b"\n") + 1
        self._unfinished = text[start : start + self._size]

    def take(self, number: int) -> str:
        """The opening of a document that has ended. Those of earlier documents are forgotten."""
        self.forget_before(number)
        numbers, text = self._blocks[0]
        if self._bounds is None:
            self._bounds = line_bounds(text)
        start, end = self._bounds[number - numbers.start :][:2].tolist()
        return text[start : min(end - 1, start + self._size)].decode(errors="ignore")

    def forget_before(self, number: int) -> None:
        while self._blocks and self._blocks[0][0].stop <= number:
            self._blocks.popleft()
            self._bounds = None


def excerpt(text: str, keywords: Collection[str], tokenizer: Tokenizer) -> list[str]:
    """The stretch with the most keywords, as alternating plain and marked strings, or []."""
    words = _WORD.findall(" ".join(text.split()) + " ")
    hits = _keywords_of_words(words, keywords, tokenizer)
    opens = [True, *(bool(_SENTENCE_END.search(word[-8:])) for word in words)]

    def start_before(place: int) -> int:
        near = range(place, max(place - SENTENCE_REACH, 0) - 1, -1)
        return next((start for start in near if opens[start]), max(place - LEAD_IN_WORDS, 0))

    starts = dict.fromkeys(start_before(place) for place, hit in enumerate(hits) if hit)
    if not starts:
        return []
    # Distinct keywords are counted, so that a table that repeats one of them is not chosen.
    first = max(starts, key=lambda s: len(set().union(*hits[s : s + EXCERPT_WORDS])))
    end, length = first, 0
    while end < min(first + EXCERPT_WORDS, len(words)) and length < EXCERPT_CHARACTERS:
        whole, words[end] = words[end], words[end][: EXCERPT_CHARACTERS - length]
        length, end = length + len(words[end]), end + 1
    complete = end == len(words) and words[-1] == whole
    if not complete:
        last_third = range(end - 1, end - (end - first) // 3, -1)
        end = next((stop for stop in last_third if opens[stop]), end)
        complete = opens[end] and words[end - 1][-1] in " 。！？"
    parts = ["" if opens[first] else f"{ELLIPSIS} "]
    for word, hit in zip(words[first:end], hits[first:end], strict=True):
        plain, *marked = _mark(word, hit) if hit else [word]
        parts[-1] += plain
        parts += marked
    parts[-1] = parts[-1].rstrip() + ("" if complete else f" {ELLIPSIS}")
    return parts


def _keywords_of_words(
    words: list[str], keywords: Collection[str], tokenizer: Tokenizer
) -> list[set[str]]:
    """For each word of the text, those of its tokens that are a keyword or part of a phrase."""
    # Line ends survive tokenizing, so each word's tokens stay on a line of their own.
    lines = bytes(tokenizer.separate_words("\n".join(words).encode())).decode().split("\n")
    places = [place for place, line in enumerate(lines) for _ in line.split()]
    tokens = [token for line in lines for token in line.split()]
    hits: list[set[str]] = [set() for _ in words]
    for size in {1, *(keyword.count("_") + 1 for keyword in keywords)}:
        for start in range(len(tokens) - size + 1):
            if "_".join(tokens[start : start + size]) in keywords:
                for member in range(start, start + size):
                    hits[places[member]].add(tokens[member])
    return hits


def _mark(word: str, tokens: set[str]) -> list[str]:
    """Alternating plain and marked parts. A token that was respelled marks all of its word."""
    longest_first = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
    parts = re.split(f"({longest_first})", word, flags=re.IGNORECASE)
    return parts if len(parts) > 1 else re.split(r"(\S+)", word)
