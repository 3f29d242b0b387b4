"""A light entity tagger: a linear SVM for each token, and Viterbi for a valid tag sequence."""

import functools
import re
from collections.abc import Iterator, Sequence

import numpy as np
import scipy.sparse
from sklearn.feature_extraction.text import CountVectorizer

from jetools.evaluation.datasets.conll import Sentence
from jetools.evaluation.datasets.entities import best_tags
from jetools.evaluation.datasets.splits import Fold
from jetools.evaluation.probes.features import Matrix
from jetools.evaluation.probes.svm import fit_svm
from jetools.runtime.arrays import Counts, Floats, unit_rows

# The SVM's C. It is fixed, as a search would multiply the time, and low, as most spelling features
# occur too rarely to be trusted.
COST = 0.1
# The length of a word vector. It is near that of the word's own six 0-or-1 features (2.4), so that
# the SVM's penalty favours neither.
VECTOR_LENGTH = 2.0
# Neighbours' vectors are cut to their leading principal components, which keeps the SVM quick.
NEIGHBOUR_DIM = 24


class TaggedText:
    """Sentences end to end. Token i is `words[word_of[i]]` and has the tag `tags[tag_of[i]]`."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.offsets = np.cumsum([0, *(len(sentence.tokens) for sentence in sentences)])
        self.words, self.word_of = _numbered([t for s in sentences for t in s.tokens])
        self.tags, self.tag_of = _numbered([t for s in sentences for t in s.tags])

    def tokens_of(self, sentences: Counts) -> Counts:
        return np.concatenate([np.arange(*self.offsets[s : s + 2]) for s in sentences])

    def neighbours(self, distance: int) -> Counts:
        """Each token's neighbour as a word, or `len(words)` past the end of its sentence."""
        sentence_of = np.repeat(np.arange(len(self.sentences)), np.diff(self.offsets))
        places = np.arange(len(sentence_of)) + distance
        inside = (self.offsets[sentence_of] <= places) & (places < self.offsets[sentence_of + 1])
        return np.where(inside, self.word_of.take(places, mode="clip"), len(self.words))


def shape(word: str) -> str:
    """`McCain-2008` gives `AaAa-0`. It is cut short, so that long words share their shapes."""
    kinds = (
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))[:6]


class LinearTagger:
    def __init__(self, text: TaggedText, vectors: Floats | None) -> None:
        """`vectors` has a row for each of the text's words: zeros for an unknown one."""
        self._text, self._vectors = text, vectors

    def tag(self, fold: Fold) -> list[list[str]]:
        text, training = self._text, self._text.tokens_of(fold.train)
        machine = fit_svm(self._features[training], text.tag_of[training], COST)
        margins, tags = machine.margins(self._features), [text.tags[c] for c in machine.classes]
        return [best_tags(margins[slice(*text.offsets[s : s + 2])], tags) for s in fold.test]

    @functools.cached_property
    def _features(self) -> Matrix:
        words = [*self._text.words, ""]
        own = CountVectorizer(analyzer=_own_features).fit_transform(words)
        near = CountVectorizer(analyzer=_neighbour_features).fit_transform(words)
        tables = [(0, own), *((distance, near) for distance in (-2, -1, 1, 2))]
        if self._vectors is not None:
            rows = _centred_units(self._vectors) * VECTOR_LENGTH
            leading = rows @ np.linalg.eigh(rows.T @ rows)[1][:, -NEIGHBOUR_DIM:]
            tables += [(0, rows), (-1, leading), (1, leading)]
        return scipy.sparse.hstack(
            [
                scipy.sparse.csr_matrix(table, dtype=np.float64)[self._text.neighbours(distance)]
                for distance, table in tables
            ],
            format="csr",
        )


def _numbered(names: list[str]) -> tuple[list[str], Counts]:
    numbers = {name: number for number, name in enumerate(sorted(set(names)))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, names), np.int64)


def _neighbour_features(word: str) -> list[str]:
    return [f"word {word.lower()}", f"shape {shape(word)}"]


def _own_features(word: str) -> Iterator[str]:
    yield from _neighbour_features(word)
    for length in (2, 3):
        yield from (f"starts {word.lower()[:length]}", f"ends {word.lower()[-length:]}")


def _centred_units(vectors: Floats) -> Floats:
    """With a last row of zeros, for the places past a sentence's ends."""
    known = vectors.any(axis=1)
    rows = np.zeros((len(vectors) + 1, vectors.shape[1]), np.float32)
    units = unit_rows(vectors[known])
    rows[:-1][known] = unit_rows(units - units.mean(axis=0))
    return rows
