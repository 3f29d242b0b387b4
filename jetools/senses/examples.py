"""Finds lines of a corpus that show the senses of some words."""

import re
from collections.abc import Collection

import numpy as np

from jetools.corpus.excerpts import excerpt
from jetools.corpus.reading.documents import Piece
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.senses.sense import Tagger
from jetools.ste.core.spans import Spans

EXAMPLES = 3
# Once each sense of a word has had so many uses to choose from, the word is no longer sought.
ENOUGH_USES = 30
# A line is a sentence, or 40 words where none ends. It needs so many known words to be an example.
_LINE = re.compile(rb"(?:[^ \n]*[^ .!?\n] +){0,40}[^ \n]*[ \n]*")
FEWEST_WORDS = 6
LONGEST_LINE_BYTES = 2000


class ExampleFinder:
    """Observes the blocks of a corpus, and keeps the lines in which each sense is most certain."""

    def __init__(self, vocabulary: Vocabulary, tagger: Tagger, senses: dict[int, int]) -> None:
        """`senses` has the number of senses of each word that is sought."""
        self._vocabulary, self._tagger, self._encoder = vocabulary, tagger, vocabulary.encoder()
        self._seen = {word: [0] * count for word, count in senses.items()}
        self._wanted = np.zeros(len(vocabulary), bool)
        self._wanted[list(senses)] = True
        self._best: dict[tuple[int, int], dict[bytes, tuple[float, int]]] = {}

    def observe(self, block: Piece) -> None:
        if not self._wanted.any():
            return
        lines = [line.strip() for line in _LINE.findall(block.text)]
        ids, ends = self._encoder.block(b"\n".join([*lines, b""]))
        numbers = np.unique(np.searchsorted(ends, np.flatnonzero(self._wanted[ids]), side="right"))
        found = Spans.end_to_end(ids, np.diff(ends, prepend=0))[numbers]
        senses, confidences = self._tagger(found, self._wanted)
        first = 0
        for number, start, end in zip(numbers.tolist(), found.starts, found.ends, strict=True):
            line, length = lines[number][:LONGEST_LINE_BYTES], int(end - start)
            for place in np.flatnonzero(self._wanted[ids[start:end]]).tolist():
                score = round(float(confidences[first + place]), 2), min(length, 2 * FEWEST_WORDS)
                score = score if length >= FEWEST_WORDS else (score[0] - 1, length)
                self._keep(int(ids[start + place]), int(senses[first + place]), line, score)
            first += length

    def examples(self, word: int, sense: int) -> list[list[str]]:
        """Best first, each as alternating plain and marked strings."""
        kept = self._best.get((word, sense), {})
        keywords: Collection[str] = {self._vocabulary.words[word]}
        lines = (
            line.decode(errors="ignore")
            for line in sorted(kept, key=kept.__getitem__, reverse=True)
        )
        return [
            parts
            for line in lines
            if (parts := excerpt(line, keywords, self._vocabulary.tokenization))
        ]

    def _keep(self, word: int, sense: int, line: bytes, score: tuple[float, int]) -> None:
        kept = self._best.setdefault((word, sense), {})
        kept[line] = score
        if len(kept) > EXAMPLES:
            del kept[min(reversed(kept), key=kept.__getitem__)]
        self._seen[word][sense] += 1
        self._wanted[word] = min(self._seen[word]) < ENOUGH_USES
