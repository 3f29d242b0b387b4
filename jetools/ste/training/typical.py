"""Chooses each topic's typical documents, so that no text stands among them twice."""

import dataclasses
from collections.abc import Iterable

from jetools.runtime.arrays import Ids

# The most that `topics` can list for a topic.
TYPICAL_DOCUMENTS = 20
# Passages that are ranked for them: one long document, or copies, may fill many of the places.
CANDIDATES = 10 * TYPICAL_DOCUMENTS
# A passage is a copy if most of its word triples are in a better one; unrelated texts share next
# to none. Only its start is compared, which bounds the time.
COPIED_SHARE, COMPARED_TOKENS = 0.5, 128


@dataclasses.dataclass(frozen=True)
class Candidate:
    """`place` is the document's number, and the passage's first and end among its known words."""

    score: float
    name: str
    place: tuple[int, int, int]
    opening: Ids


def distinct_documents(ranked: Iterable[Candidate]) -> list[Candidate]:
    """The best passage of each of the first documents, less those that copy a better one."""
    chosen: dict[int, tuple[Candidate, set[object]]] = {}
    for candidate in ranked:
        if candidate.place[0] in chosen:
            continue
        ids = candidate.opening.tolist()
        triples: set[object] = set(zip(ids, ids[1:], ids[2:], strict=False)) or {tuple(ids)}
        if all(len(triples & other) <= COPIED_SHARE * len(triples) for _, other in chosen.values()):
            chosen[candidate.place[0]] = candidate, triples
        if len(chosen) == TYPICAL_DOCUMENTS:
            break
    return [candidate for candidate, _ in chosen.values()]
