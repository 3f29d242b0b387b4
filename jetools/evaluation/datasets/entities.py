"""Named entities as spans, and the tags that mark them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jetools.runtime.arrays import AnyArray

OUTSIDE = "O"


class Entity(NamedTuple):
    """Tokens `start` to `end`, the latter left out."""

    start: int
    end: int
    kind: str


def entities_of(tags: Sequence[str]) -> list[Entity]:
    """Reads IO, IOB1, BIO and BIOES alike, by the rules of CoNLL's conlleval."""
    entities: list[Entity] = []
    open_kind = None
    for position, tag in enumerate(tags):
        mark, _, kind = tag.partition("-")
        if mark in "IEL" and kind == open_kind:
            entities[-1] = entities[-1]._replace(end=position + 1)
        elif tag != OUTSIDE:
            entities.append(Entity(position, position + 1, kind))
        open_kind = kind if mark in "BI" else None
    return entities


def bio_tags(tags: Sequence[str]) -> list[str]:
    """The same entities, each starting with B- and going on with I-."""
    result = [OUTSIDE] * len(tags)
    for start, end, kind in entities_of(tags):
        result[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
    return result


def best_tags(scores: AnyArray, tags: Sequence[str]) -> list[str]:
    """The valid BIO sequence with the highest sum of `scores` (tokens by `tags`), by Viterbi."""
    greedy = [tags[number] for number in scores.argmax(axis=1)]
    if greedy == bio_tags(greedy):
        return greedy

    def penalties(before: str) -> list[float]:
        return [-np.inf if t[0] == "I" and t[2:] != before[2:] else 0.0 for t in tags]

    moves = np.array([penalties(before) for before in tags])
    totals, came_from = scores[0] + penalties(OUTSIDE), []
    for row in scores[1:]:
        paths = totals[:, None] + moves
        came_from.append(paths.argmax(axis=0))
        totals = paths.max(axis=0) + row
    path = [totals.argmax()]
    for choices in reversed(came_from):
        path.append(choices[path[-1]])
    return [tags[number] for number in reversed(path)]


def entity_counts(gold: Sequence[str], guessed: Sequence[str]) -> tuple[int, int, int]:
    """Entities with the right span and kind, entities guessed, and true entities."""
    truth, guesses = set(entities_of(gold)), set(entities_of(guessed))
    return len(truth & guesses), len(guesses), len(truth)
