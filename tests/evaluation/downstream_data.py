"""Small planted data for the downstream tasks."""

import numpy as np

from jetools.models import Model
from jetools.vectors.table import WordVectors

KINDS = ("fruit", "tool", "city")
WORDS_A_KIND = 40
FILLERS = [f"filler{number}" for number in range(10)]
_LETTERS = np.random.default_rng(1).choice(list("abcdefghij"), (len(KINDS), WORDS_A_KIND, 7))
# Spelt at random: only a vector tells the kind of a word that is new to a classifier.
WORDS_OF = {kind: list(map("".join, rows)) for kind, rows in zip(KINDS, _LETTERS, strict=True)}
WORDS = [word for kind in KINDS for word in WORDS_OF[kind]] + FILLERS


def planted_model(informed=True):
    """Words of one kind lie together, unless `informed` is false."""
    vectors = np.random.default_rng(0).normal(0, 0.2, (len(WORDS), 24)).astype(np.float32)
    for axis in range(len(KINDS) * informed):
        vectors[axis * WORDS_A_KIND : (axis + 1) * WORDS_A_KIND, axis :: len(KINDS)] += 0.5
    return Model(WordVectors(WORDS, vectors), "word2vec")


def write_model(path, model):
    rows = (
        f"{w} {' '.join(map(str, v))}\n" for w, v in zip(model.words, model.vectors, strict=True)
    )
    path.write_text("".join(rows))
    return path


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def labelled_lines(count, half):
    """Each half of the words makes its own documents, so only vectors carry over between them."""
    generator = np.random.default_rng(half)
    lines = []
    for kind in generator.choice(KINDS, count):
        words = [WORDS_OF[kind][n] for n in generator.integers(20, size=3) + 20 * half]
        lines.append(f"{kind}\t{' '.join([*words, *generator.choice(FILLERS, 2)])}\n")
    return "".join(lines)


def tagged_lines(count, half):
    """Cities are entities, from one half of the words."""
    generator = np.random.default_rng(half)
    sentences = []
    for _ in range(count):
        numbers = generator.integers(20, size=3) + 20 * half
        tokens = [
            f"{generator.choice(FILLERS)} O\n"
            f"{WORDS_OF[kind][number]} {'B-LOC' if kind == 'city' else 'O'}\n"
            for kind, number in zip(generator.choice(KINDS, 3), numbers, strict=True)
        ]
        sentences.append("".join(tokens))
    return "\n".join(sentences)


def values(scores, baseline=None):
    return {s.metric: s.value for s in scores if s.labels.get("baseline") == baseline}
