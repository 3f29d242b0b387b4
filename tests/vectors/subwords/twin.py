"""docs/subwords.md in dense NumPy, on strings instead of hashes."""

import collections

import numpy as np

from jetools.runtime.arrays import unit_rows
from jetools.vectors.subwords.inflections import OFFSET_SCALE


def ngrams(word):
    marked = f"<{word}>"
    return {marked[i : i + n] for n in range(3, 7) for i in range(len(marked) - n + 1)}


def features(words, others=()):
    """Unit rows for the words, and then for the others."""
    sizes = collections.Counter(gram for word in words for gram in ngrams(word))
    columns = {gram: place for place, gram in enumerate(sizes)}
    rows = np.zeros((len(words) + len(others), len(sizes)), np.float32)
    for row, word in zip(rows, [*words, *others], strict=True):
        for gram in ngrams(word) & sizes.keys():
            row[columns[gram]] = np.log((len(words) + 1) / sizes[gram]) * (
                3 if gram[0] == "<" else 1
            )
    return unit_rows(rows)


def regress(words, counts, vectors, others=()):
    """The mean, the centred unit vectors, their posterior means, and the others' predictions."""
    units, rows, noise = unit_rows(vectors), features(words, others), (25 / counts) ** 0.25
    targets, kernel = units - units.mean(0), rows @ rows[: len(words)].T
    duals = np.linalg.solve(kernel[: len(words)] + np.diag(1 + noise), targets)
    return units.mean(0), targets, targets - noise[:, None] * duals, kernel[len(words) :] @ duals


def finished(words, counts, vectors):
    mean, targets, means, _ = regress(words, counts, vectors)
    units, pairs = unit_rows(means), collections.defaultdict(list)
    for i, word in enumerate(words):
        offers = []
        for j in [j for j, other in enumerate(words) if other[:3] == word[:3] and j != i]:
            stem = max(n for n in range(len(word) + 1) if words[j].startswith(word[:n]))
            if max(len(word), len(words[j])) - stem <= 4:
                weight = (2 * stem / len(word + words[j])) ** 2 * (units[i] @ units[j])
                offers.append((weight, j, (word[stem:], words[j][stem:])))
        for weight, j, rule in sorted(offers, reverse=True)[:8]:
            if weight > 0:
                pairs[rule].append((i, j, weight))
    borrowed, totals = np.zeros_like(units), np.ones((len(words), 1))
    for rule in [rule for rule in pairs.values() if len(rule) >= 4]:
        offset = sum(w * (units[i] - units[j]) for i, j, w in rule) / (2 + sum(w for *_, w in rule))
        for i, j, weight in rule:
            borrowed[i] += weight * (units[j] + OFFSET_SCALE * offset)
            totals[i] += weight
    moved = unit_rows(units + (0.5 + 20 / (10 + counts[:, None])) * borrowed / totals)
    moved = unit_rows(mean + moved * np.linalg.norm(targets, axis=1, keepdims=True))
    return moved * np.linalg.norm(vectors, axis=1, keepdims=True)


def one_edit_away(word, letters):
    cuts = [(word[:i], word[i:]) for i in range(len(word) + 1)]
    edits = {a + letter + b[n:] for a, b in cuts for letter in ["", *letters] for n in (0, 1)}
    return edits | {a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1}
