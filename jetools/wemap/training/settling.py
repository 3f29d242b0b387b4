"""Applies a lexicon once more to the finished vectors, and moves the forms of a word together.

Subwords draw "happy" and "unhappy" back together after training, so the lexicon has the last word.
If "cold" then moved one way and "colder" another, the analogies between such forms would be lost.
"""

from collections.abc import Sequence

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Floats, unit_rows
from jetools.runtime.threads import parallel_map, spans
from jetools.vectors.subwords.directions import row_lengths
from jetools.vectors.subwords.inflections import Inflections
from jetools.vectors.subwords.spellings import PIECE_WORDS, Spellings
from jetools.wemap.links import Links

# Jacobi sweeps, after which the vectors hardly move (Faruqui et al. 2015).
SWEEPS = 5
# The part of a word's move that it takes from the mean move of its forms.
SHARED_PART = 0.7
# A move is measured where it meets the plane that touches the old vector. A turn to a lower cosine
# than this counts as this one, as it would otherwise outweigh the moves of all other forms.
LOWEST_COSINE = 0.4


def settle(
    vectors: Floats, vocabulary: Vocabulary, forces: Sequence[tuple[Links, float]], threads: int
) -> None:
    """Turns `vectors` in place. A force's strength is negative for opposites."""
    lengths = row_lengths(vectors)
    units = unit_rows(vectors)
    pieces, targets = list(spans(len(units), PIECE_WORDS)), units

    def pull(piece: slice) -> None:
        ids = np.arange(piece.start, piece.stop)
        pulls = (strength * links.means(before, ids)[1] for links, strength in forces)
        targets[piece] = unit_rows(sum(pulls, units[piece]))

    for _ in range(SWEEPS):
        targets, before = np.empty_like(units), targets
        list(parallel_map(pull, pieces, threads))
    before = units  # This frees the last sweep's input.
    moves = targets
    for piece in pieces:
        cosines = np.einsum("ij,ij->i", moves[piece], units[piece])[:, None]
        moves[piece] = (moves[piece] - cosines * units[piece]) / np.maximum(cosines, LOWEST_COSINE)
    is_linked = sum(links.degrees for links, _ in forces) > 0
    trust = np.asarray(is_linked * np.sqrt(vocabulary.counts + 1), np.float32)
    forms = Inflections(Spellings.of(vocabulary.words), units, threads)
    for piece in pieces:
        move = SHARED_PART * forms.mean(moves, trust, piece) + (1 - SHARED_PART) * moves[piece]
        vectors[piece] = unit_rows(units[piece] + move) * lengths[piece]
