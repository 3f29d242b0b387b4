"""The part of a model that an index keeps, so that it can embed a query with no other file."""

from collections.abc import Sequence

import numpy as np

from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Container, Header, corrupt
from jetools.runtime.arrays import AnyArray, Floats
from jetools.vectors.pretrained import Pretrained
from jetools.vectors.subwords.guesser import MOST_WORDS
from jetools.vectors.table import Guesser, WordVectors


class NoGuesses:
    """Stands in for subwords that the model's file lacked, as fitting them would delay a query."""

    def __init__(self, dim: int) -> None:
        self._dim = dim

    def guess(self, words: Sequence[str]) -> Floats:
        return np.zeros((len(words), self._dim), np.float32)

    def memory_bytes(self) -> int:
        return 0


def model_parts(table: WordVectors, vocabulary: Vocabulary) -> tuple[Header, dict[str, AnyArray]]:
    """What to add to an index's header and to its arrays."""
    facts = {"counted": table.counts is not None}
    arrays = {**vocabulary.arrays(), "model.vectors": table.vectors}
    if table.pretrained is not None:
        arrays |= table.pretrained.arrays()
    if table.information is not None:
        arrays["model.information"] = table.information
    if table.subword_weights is not None:
        arrays["model.subwords"] = table.subword_weights.view(np.uint16)
    return {**vocabulary.header(), "model": facts}, arrays


def read_model_parts(container: Container) -> tuple[WordVectors, Vocabulary]:
    vocabulary = Vocabulary.from_container(container)
    vectors = container.array("model.vectors", np.float32, len(vocabulary), None)
    if not vectors.size:
        raise corrupt(container.label, "its model has no vectors")
    weights, dim = None, vectors.shape[1]
    if "model.subwords" in container.arrays:
        weights = container.array("model.subwords", np.uint16, None, dim).view(np.float16)
        if len(weights) != min(len(vocabulary), MOST_WORDS):
            raise corrupt(container.label, "its subwords are not those of its words")
    information = None
    if "model.information" in container.arrays:
        information = container.array("model.information", np.float32, len(vocabulary))
        if not (np.isfinite(information) & (information >= 0)).all():
            raise corrupt(container.label, "a word's information is impossible")
    counted, pretrained = container.field("model.counted", bool), Pretrained.read(container)
    guesser: Guesser | None = NoGuesses(dim) if weights is None else None
    if pretrained is not None and not counted:
        if pretrained.dim != dim:
            raise corrupt(container.label, "its pretrained rows are not as wide as its vectors")
        guesser = pretrained
    table = WordVectors(
        vocabulary.words,
        vectors,
        container.label,
        vocabulary.counts if counted else None,
        guesser,
        weights,
        information,
        pretrained,
    )
    return table, vocabulary
