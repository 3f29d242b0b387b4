"""What differs between the kinds of model. `Model` asks its kind, and never tests which it has."""

import abc
import functools
from typing import Any

import numpy as np

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import AnyArray, Doubles, Floats
from jetools.ste.core.topic_map import inverse_frequencies
from jetools.ste.inference.footprint import table_bytes
from jetools.ste.model import SteModel
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import WordVectors, counts_from_ranks
from jetools.wemap.model import WemapModel

Content = WemapModel | SteModel | WordVectors

# The length assumed for a document where only word counts are known: that of a short article.
_USUAL_DOCUMENT_TOKENS = 1000
# Other tools' vectors count as cased if over 1% of so many of their first words have a capital.
_CASE_SAMPLE_WORDS = 5000


class Kind(abc.ABC):
    """`trained` is the model if jetools trained it, and `ste` is the same if it has topics."""

    trained: WemapModel | SteModel | None = None
    ste: SteModel | None = None

    @property
    @abc.abstractmethod
    def vocabulary(self) -> Vocabulary: ...

    @abc.abstractmethod
    def table(self, label: str) -> WordVectors:
        """One vector a word."""

    def table_bytes(self, file_bytes: int) -> int:
        """What making the table adds to the resident size, with `file_bytes` of the file mapped."""
        return 0

    def inverse_document_frequencies(self) -> Doubles:
        counts = np.maximum(self.vocabulary.counts, 1)
        return np.asarray(np.log1p(counts.sum() / (_USUAL_DOCUMENT_TOKENS * counts)))

    def sense_vectors(self, word: int, table: WordVectors) -> Floats:
        return table.vectors[word : word + 1]

    def columns(self) -> dict[str, AnyArray]:
        return {}

    def facts(self) -> dict[str, Any]:
        return {}


class ImportedKind(Kind):
    """Another tool's vectors, whose file has neither counts nor a tokenizer."""

    def __init__(self, table: WordVectors, options: ModelOptions) -> None:
        self._table, self._rules = table, options.tokenizer

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        """Counts follow from the ranks by Zipf's law. Lower-case vectors get the `words` rules."""
        words = self._table.words
        counts = counts_from_ranks(len(words))
        sample = words[:_CASE_SAMPLE_WORDS]
        cased = sum(word != word.lower() for word in sample) > len(sample) / 100
        return Vocabulary(
            words, counts, Tokenizer(self._rules or ("whitespace" if cased else "words"))
        )

    def table(self, label: str) -> WordVectors:
        return self._table


class TrainedKind(Kind):
    trained: WemapModel | SteModel

    def __init__(self, trained: WemapModel | SteModel, options: ModelOptions) -> None:
        self.trained, self._side = trained, options.side

    @property
    def vocabulary(self) -> Vocabulary:
        return self.trained.vocabulary

    def table(self, label: str) -> WordVectors:
        words, vectors = self.vocabulary.words, self.trained.word_vectors(self._side)
        # The stored weights belong to the model's own vectors, and to no other side.
        prior = None if self._side else getattr(self.trained, "subwords", None)
        weights = None if prior is None else prior.weights
        informing = self.ste is not None and self._side in (None, "word")
        return WordVectors(words, vectors, label, self.vocabulary.counts, None, weights, informing)

    def columns(self) -> dict[str, AnyArray]:
        return {"count": self.vocabulary.counts}

    def facts(self) -> dict[str, Any]:
        options = self.trained.options
        sizes = {"dim": options.get("dim"), **self._sizes()}
        origin = {"origin": self.trained.origin} if self.trained.origin else {}
        return {**sizes, "options": options, "losses": self.trained.losses, **origin}

    def _sizes(self) -> dict[str, int]:
        return {}


class WemapKind(TrainedKind):
    trained: WemapModel

    def table_bytes(self, file_bytes: int) -> int:
        # Up to three mapped matrices become resident as they are combined into the table.
        table = self.trained.word_rows.nbytes
        return table + min(file_bytes, 3 * table)

    def columns(self) -> dict[str, AnyArray]:
        return {**super().columns(), "variance": self.trained.variances}

    def facts(self) -> dict[str, Any]:
        counting = self.trained.counting
        return {**super().facts(), **({"counting": counting} if counting else {})}


class SteKind(TrainedKind):
    trained: SteModel

    def __init__(self, trained: SteModel, options: ModelOptions) -> None:
        super().__init__(trained, options)
        self.ste = trained

    def table_bytes(self, file_bytes: int) -> int:
        return table_bytes(self.trained, self._side)

    def inverse_document_frequencies(self) -> Doubles:
        counted = inverse_frequencies(
            self.trained.document_frequencies, self.trained.document_count
        )
        return np.asarray(counted, np.float64)

    def sense_vectors(self, word: int, table: WordVectors) -> Floats:
        return self.trained.sense_vectors(word)

    def _sizes(self) -> dict[str, int]:
        model = self.trained
        sizes = {"documents": model.corpus_documents, "passages": model.document_count}
        return {"topics": model.topic_count, **sizes}


_KINDS: dict[type, Any] = {WordVectors: ImportedKind, WemapModel: WemapKind, SteModel: SteKind}


def kind_of(content: Content, options: ModelOptions) -> Kind:
    kind: Kind = _KINDS[type(content)](content, options)
    return kind
