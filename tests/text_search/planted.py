"""A small model whose words fall into kinds that their endings reveal, and texts of its words."""

import numpy as np

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models import Model
from jetools.wemap.model import WemapModel

ENDINGS = ("berry", "smith", "ville")
_STEMS = np.random.default_rng(0).choice(list("acdefghiknopué"), (150, 4))
WORDS = ["".join(stem) + ENDINGS[n % 3] for n, stem in enumerate(_STEMS)]
DIM = 21


def planted(seed=0, drift=0.0, counts=None, **options):
    """Another `seed` gives an unrelated space, and `drift` moves each word a little."""
    generator = np.random.default_rng(seed)
    centres = generator.normal(size=(3, DIM))
    rows = centres[np.arange(len(WORDS)) % 3] + generator.normal(0, 0.5, (len(WORDS), DIM))
    rows = (rows + generator.normal(0, drift, rows.shape)).astype(np.float32)
    counts = 5000 // np.arange(1, len(WORDS) + 1) if counts is None else counts
    vocabulary = Vocabulary(WORDS, counts, Tokenizer("words"), None, options)
    columns = np.ones((3, len(WORDS)), np.float32)
    return Model(WemapModel(vocabulary, {"dim": DIM}, [], rows, rows, *columns), "wemap")


def texts(count, seed=0):
    """Some have repeated, unseen or capitalised words, and a few have none."""
    generator = np.random.default_rng(seed)
    unseen = [word[1:] for word in WORDS[:30]] + ["語", "42", "x" * 40, WORDS[0].upper()]
    sizes = generator.integers(0, 12, count)
    return [", ".join(generator.choice(WORDS + WORDS[:3] * 20 + unseen, size)) for size in sizes]
