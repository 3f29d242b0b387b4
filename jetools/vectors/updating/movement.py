"""How far training moved the vectors from those of the earlier model."""

import dataclasses

import numpy as np

from jetools.formats.container import Header, RowSource
from jetools.runtime.arrays import Floats, unit_rows
from jetools.runtime.messages import counted, note, printable, warn
from jetools.runtime.threads import spans
from jetools.vectors.top_k import top_k
from jetools.vectors.updating.earlier import Match

# The commonest shared words are measured: they make up nearly all of any stored document vector,
# and a rare word's vector moves by chance.
MEASURED_WORDS = 10_000
LISTED_WORDS = 10
# Under this mean cosine, the user is told not to mix old vectors with new ones.
COMPARABLE_COSINE = 0.8
# Values read at a time, which bounds the memory.
_PIECE_FLOATS = 1 << 17


@dataclasses.dataclass(frozen=True)
class Movement:
    """Cosines of old and new vectors: their mean over so many `words`, and the lowest."""

    words: int
    mean_cosine: float
    moved_most: list[tuple[str, float]]

    def header(self) -> Header:
        return {
            "measured_words": self.words,
            "mean_cosine": round(self.mean_cosine, 4),
            "moved_most": [[word, round(cosine, 4)] for word, cosine in self.moved_most],
        }


def measure_movement(match: Match, vectors: Floats | RowSource) -> Movement:
    """`vectors` are the new model's, by the ids of its vocabulary. They are read in slices."""
    size, dim = vectors.shape
    cosines = np.zeros(size, np.float32)
    for piece in spans(size, max(_PIECE_FLOATS // dim, 1)):
        old = unit_rows(match.earlier.vectors[match.old_ids[piece]])
        cosines[piece] = np.einsum("ij,ij->i", old, unit_rows(vectors[piece]))
    by_evidence = np.argsort(-(match.old_evidence + match.new_counts), kind="stable")
    measured = by_evidence[match.known[by_evidence]][:MEASURED_WORDS]
    lowest = measured[top_k(-cosines[measured], LISTED_WORDS)].tolist()
    moved_most = [(match.vocabulary.words[word], float(cosines[word])) for word in lowest]
    return Movement(len(measured), float(cosines[measured].mean(dtype=np.float64)), moved_most)


def report_movement(match: Match, vectors: Floats | RowSource) -> Movement:
    movement = measure_movement(match, vectors)
    note(
        f"old and new vectors have a mean cosine of {movement.mean_cosine:.3f} over the "
        f"{counted(movement.words, 'commonest word')}"
    )
    listed = (f"{printable(word)} {cosine:.2f}" for word, cosine in movement.moved_most)
    note(f"moved most: {', '.join(listed)}")
    if movement.mean_cosine < COMPARABLE_COSINE and not match.earlier.is_pretrained:
        warn(
            f"the vectors have moved far from those of {match.earlier.label}. Embed stored texts "
            "again, or train with a higher --anchor."
        )
    return movement
