"""Finds lines of a corpus that show the senses of some words."""

import numpy as np
from numpy.typing import ArrayLike

from jetools.corpus.batches import TokenBatch
from jetools.corpus.excerpts import excerpt, line_bounds, sentence_lines
from jetools.corpus.reading.blocks import BLOCK_BYTES
from jetools.corpus.reading.documents import Piece
from jetools.corpus.tokens.encoder import Encoder
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts
from jetools.runtime.threads import parallel_map
from jetools.senses.sense import Tagger
from jetools.ste.core.spans import Spans, number_members

EXAMPLES = 3
# A word is no longer sought once each of its senses has had so many uses for each example. A use
# whose sense is certain to so many percent is as good as all of them.
USES_PER_EXAMPLE, CERTAIN = 10, 95
# A sentence with fewer known words is an example only for want of any other.
FEWEST_WORDS = 6
LONGEST_LINE_BYTES = 2000
# Blocks are searched side by side, in rounds of up to so many. The words that are sought change
# only between rounds, so the examples do not depend on the number of threads.
MOST_BLOCKS = 32
# The memory for the blocks of a round, their ids and their sentences.
ROUND_BYTES = 3 * MOST_BLOCKS * BLOCK_BYTES


class ExampleFinder:
    """Observes the blocks of a corpus, and keeps the sentences in which each sense is most certain.

    `senses` has the number of senses of each word that is sought. Each gets `count` examples.
    A caller that has the vocabulary's `encoder` saves making another.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        tagger: Tagger,
        senses: dict[int, int],
        count: int = EXAMPLES,
        threads: int = 1,
        encoder: Encoder | None = None,
    ) -> None:
        self._vocabulary, self._encoder = vocabulary, encoder or vocabulary.encoder()
        self._tagger, self._count, self._threads = tagger, count, threads
        # The senses of all the words are numbered through. `_first` has each word's first number.
        sizes = np.zeros(len(vocabulary), np.int64)
        sizes[list(senses)] = list(senses.values())
        self._first, self._words = np.cumsum(sizes) - sizes, number_members(sizes)[0]
        self._wanted, self._seen = sizes > 0, np.zeros(len(self._words), np.int64)
        self._best: list[dict[bytes, int]] = [{} for _ in self._words]
        self._round: list[tuple[bytes, TokenBatch | None]] = []
        self._round_size = 1

    def observe(self, block: Piece, batch: TokenBatch | None = None) -> None:
        """Takes the next block. Given its known words in `batch`, most documents can be skipped."""
        if self._wanted.any():
            self._round.append((block.text, batch))
        if len(self._round) == self._round_size:
            self._search_round()

    def examples(self, word: int, sense: int) -> list[list[str]]:
        """Best first, each as alternating plain and marked strings."""
        self._search_round()
        keywords, tokenizer = {self._vocabulary.words[word]}, self._vocabulary.tokenization
        lines = (line.decode(errors="ignore") for line in self._best[self._first[word] + sense])
        return [parts for line in lines if (parts := excerpt(line, keywords, tokenizer))]

    def _search_round(self) -> None:
        if not self._round:
            return
        texts, found = zip(*parallel_map(self._search, self._round, self._threads), strict=True)
        self._round, self._round_size = [], min(4 * self._round_size, MOST_BLOCKS)
        blocks = np.repeat(np.arange(len(found)), [uses.shape[1] for uses in found])
        senses, scores, starts, ends = np.concatenate(found, axis=1)
        is_certain = scores >= _score(CERTAIN, FEWEST_WORDS)
        np.add.at(self._seen, senses, np.where(is_certain, USES_PER_EXAMPLE, 1))
        self._wanted[:] = False
        self._wanted[self._words[self._seen < USES_PER_EXAMPLE * self._count]] = True
        # Uses that agree in sense, score and length are nearly always copies of one sentence.
        keys = senses << 40 | (1 << 20) - scores << 16 | ends - starts
        order = np.unique(keys, return_index=True)[1]
        places = number_members(np.bincount(senses[order]))[1]
        chosen = np.array([senses, scores, starts, ends, blocks])[:, order[places < self._count]]
        for sense, score, start, end, block in chosen.T.tolist():
            lines = self._best[sense] | {texts[block][start:end]: score}
            self._best[sense] = dict(
                sorted(lines.items(), key=lambda line: -line[1])[: self._count]
            )

    def _search(self, job: tuple[bytes, TokenBatch | None]) -> tuple[bytes, Counts]:
        """A block's sentences, and the sense, score, start and end of each use that is sought."""
        text, batch = job
        if batch is not None:
            rows = np.searchsorted(batch.ends, np.flatnonzero(self._wanted[batch.ids]), "right")
            chosen = np.bincount(rows, minlength=len(batch.ends) + 1) > 0
            is_kept = np.repeat(chosen, np.diff(line_bounds(text)))
            text = np.frombuffer(text, np.uint8)[is_kept].tobytes()
        text, bounds = sentence_lines(text)
        ids, ends = self._encoder.block(text)
        if not len(places := np.flatnonzero(self._wanted[ids])):
            return b"", np.zeros((4, 0), np.int64)
        lines = np.searchsorted(ends, places, "right")
        distinct, owners = np.unique(lines, return_inverse=True)
        found = Spans.end_to_end(ids, np.diff(ends, prepend=0))[distinct]
        senses, confidences = self._tagger(found, self._wanted)
        tokens = places + (np.cumsum(found.lengths) - found.ends)[owners]
        scores = _score(np.rint(100 * confidences[tokens]), found.lengths[owners])
        starts = bounds[lines]
        stops = np.minimum(bounds[lines + 1], starts + LONGEST_LINE_BYTES)
        return text, np.array([self._first[ids[places]] + senses[tokens], scores, starts, stops])


def _score(percent: ArrayLike, words: ArrayLike) -> Counts:
    """Ranks sentences by having enough `words`, then by the sense's confidence, then by length."""
    lengths = np.minimum(words, 2 * FEWEST_WORDS)
    return np.asarray(100 * np.add(100 * (lengths >= FEWEST_WORDS), percent) + lengths, np.int64)
