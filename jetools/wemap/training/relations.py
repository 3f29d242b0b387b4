"""--lexicon and --antonyms as priors, whose means follow the vectors of the linked words."""

from collections.abc import Mapping

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts, Doubles, Floats, unit_rows
from jetools.wemap.links import Links
from jetools.wemap.settings import Configuration
from jetools.wemap.training.priors import SAMPLED_WORDS, EpochState, Terms, spread_of
from jetools.wemap.training.settling import settle

# Opposites are pushed apart until their cosine is this. They share their contexts, so the text
# holds them well above it.
OPPOSITE_COSINE = -0.5
# Of the strengths, the part that acts in training if the finished vectors are settled too, and the
# factors for settling. More in training would move the forms of a word apart.
TRAINING_PART, SETTLING_PULL, SETTLING_PUSH = 0.2, 1.1, 0.5


def relation_bytes(words: int, dim: int) -> int:
    """A vector for every word, and twice as much again while they are settled."""
    return 3 * 4 * words * dim


class Relations:
    """Draws each word towards its related words, and away from its opposites.

    Directions are taken from the centre of the vectors. A precision is a multiple of what the text
    gives the word, so that a strength means the same for any frequency and any size of corpus.
    """

    is_start, follows_rows = False, True

    def __init__(
        self, vocabulary: Vocabulary, links: Mapping[str, Links], config: Configuration
    ) -> None:
        """`links` has the "lexicon", the "antonyms", or both."""
        related, opposite = links.get("lexicon"), links.get("antonyms")
        pull, push = config.lexicon_strength, config.antonym_strength
        if related and opposite:
            related = related.without(opposite)
        self._related, self._opposite = related, opposite
        part = TRAINING_PART if config.subwords else 1
        self._pull, self._push, self._vocabulary = part * pull, part * push, vocabulary
        forces = (related, SETTLING_PULL * pull), (opposite, -SETTLING_PUSH * push)
        self._forces = [(links, strength) for links, strength in forces if links and strength]
        self._commonest = vocabulary.by_frequency[:SAMPLED_WORDS]

    @property
    def links(self) -> dict[str, Links]:
        named = {"lexicon": self._related, "antonyms": self._opposite}
        return {name: links for name, links in named.items() if links}

    @property
    def acts(self) -> bool:
        """False if all strengths are 0."""
        return bool(self._forces)

    def settle(self, vectors: Floats, threads: int) -> None:
        if self.acts:
            settle(vectors, self._vocabulary, self._forces, threads)

    def terms(self, state: EpochState) -> Terms:
        vectors = state.vectors()
        centre, variance = spread_of(vectors[self._commonest])
        vectors -= centre

        def of_words(ids: Counts, sides: Mapping[str, Floats]) -> tuple[Doubles, list[Floats]]:
            strengths, turn = self._turn(vectors, ids)
            # Half the step at twice the precision: with whole steps, two words would swap places.
            turn *= np.linalg.norm(vectors[ids], axis=1, keepdims=True) / 2
            precisions = 2 * strengths * (variance * state.weights[ids] + state.decay)
            return precisions, [rows + turn for rows in sides.values()]

        return of_words

    def _turn(self, vectors: Floats, ids: Counts) -> tuple[Doubles, Floats]:
        """Each word's strength, and the step from its unit vector to the prior's mean."""
        own = unit_rows(vectors[ids])
        strengths, steps = np.zeros(len(ids)), np.zeros_like(own)
        if self._related:
            weights, means = self._related.means(vectors, ids)
            strength = self._pull * np.minimum(weights, 1)
            strengths += strength
            steps += strength[:, None] * (unit_rows(means) - own)
        if self._opposite:
            weights, means = self._opposite.means(vectors, ids)
            strength = self._push * np.minimum(weights, 1)
            strengths += strength
            means = unit_rows(means)
            excess = np.maximum(np.einsum("ij,ij->i", own, means) - OPPOSITE_COSINE, 0)
            steps += strength[:, None] * (unit_rows(own - excess[:, None] * means) - own)
        steps /= np.where(strengths > 0, strengths, 1)[:, None]
        return strengths, steps
