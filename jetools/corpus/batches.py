"""A corpus as batches of word ids, or as whole documents."""

import abc
import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from jetools.corpus.reading.blocks import WORKER_BYTES, Blocks, ReadingPlan, share_of
from jetools.corpus.reading.documents import FieldValues
from jetools.corpus.reading.sources import Corpus as Corpus
from jetools.corpus.reading.sources import Source as Source
from jetools.corpus.settings import TextOptions
from jetools.corpus.shards import Shard
from jetools.corpus.tokens.advice import with_advice
from jetools.corpus.tokens.store import StoredBlock, TokenizedCorpus
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.arrays import Counts, Ids
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map


@dataclasses.dataclass(frozen=True)
class TokenBatch:
    """`ends` has the offset in `ids` at which each document ends, and `names` one name per end.

    The ids after the last end belong to a document that goes on in the next batch.
    `fields` has an entry per end if any were asked for. An empty or missing value is absent.
    """

    ids: Ids
    ends: Counts
    names: list[str] | None
    fields: Sequence[FieldValues] = ()


def reader_memory(vocabulary: Vocabulary, resources: Resources) -> int:
    """The bytes to set aside for `read_token_batches`."""
    return IdTable.memory(len(vocabulary)) + ReadingPlan.within(resources).memory


def read_token_batches(
    sources: Corpus,
    vocabulary: Vocabulary,
    text: TextOptions,
    resources: Resources,
    names: bool = False,
    keep_unknown: bool = False,
    fields: Iterable[str] = (),
    mark_breaks: bool = False,
) -> Iterator[TokenBatch]:
    """Tokens outside the vocabulary are dropped, or with `keep_unknown` get `len(vocabulary)`.

    `fields` names the columns or JSON keys whose values each document is to carry.
    With `keep_unknown` and `mark_breaks`, punctuation too gets `len(vocabulary)`.
    """
    blocks = Blocks(sources, text, resources, vocabulary.text_field, names, fields)
    return encode_blocks(blocks, vocabulary, names, keep_unknown, mark_breaks)


def encode_blocks(
    blocks: Blocks,
    vocabulary: Vocabulary,
    names: bool = False,
    keep_unknown: bool = False,
    mark_breaks: bool = False,
) -> Iterator[TokenBatch]:
    """`read_token_batches`, for a caller that wants to ask `blocks` what was read."""
    pieces = with_advice(blocks, vocabulary.tokenization)
    encoded = vocabulary.encoder(keep_unknown, mark_breaks).blocks(pieces, blocks.plan.workers)
    return (
        TokenBatch(ids, ends, block.names if names else None, block.fields)
        for block, ids, ends in encoded
    )


@dataclasses.dataclass(frozen=True, eq=False)
class TrainingText(abc.ABC):
    """Messages call the corpus `label`, and the source of its words `vocabulary_label`.

    `options` says how it is read, and `named` whether batches have their documents' names.
    """

    vocabulary: Vocabulary
    label: str
    vocabulary_label: str
    options: TextOptions
    named: bool

    @abc.abstractmethod
    def reader_memory(self, resources: Resources) -> int:
        """The bytes to set aside for `batches`."""

    @abc.abstractmethod
    def batches(
        self,
        resources: Resources,
        *,
        keep_unknown: bool = False,
        mark_breaks: bool = False,
        shard: Shard | None = None,
    ) -> Iterator[TokenBatch]:
        """The corpus as ids, as from `read_token_batches`, or only share I of N of it."""


@dataclasses.dataclass(frozen=True, eq=False)
class StreamedText(TrainingText):
    """Reads `sources` for each call of `batches`."""

    sources: list[Source]

    def reader_memory(self, resources: Resources) -> int:
        return reader_memory(self.vocabulary, resources)

    def batches(
        self,
        resources: Resources,
        *,
        keep_unknown: bool = False,
        mark_breaks: bool = False,
        shard: Shard | None = None,
    ) -> Iterator[TokenBatch]:
        text = dataclasses.replace(self.options, shard=shard or self.options.shard)
        blocks = Blocks(self.sources, text, resources, self.vocabulary.text_field, self.named)
        return encode_blocks(blocks, self.vocabulary, self.named, keep_unknown, mark_breaks)


@dataclasses.dataclass(frozen=True, eq=False)
class StoredText(TrainingText):
    """Takes its batches from the `store` that was filled while the words were counted."""

    store: TokenizedCorpus

    def reader_memory(self, resources: Resources) -> int:
        working = ReadingPlan.within(resources).workers * WORKER_BYTES
        return IdTable.memory(len(self.vocabulary)) + working + self.store.growth(resources)

    def batches(
        self,
        resources: Resources,
        *,
        keep_unknown: bool = False,
        mark_breaks: bool = False,
        shard: Shard | None = None,
    ) -> Iterator[TokenBatch]:
        encoder = self.vocabulary.encoder(keep_unknown, mark_breaks)
        shard = shard or self.options.shard

        def encode(block: StoredBlock) -> TokenBatch:
            piece = self.store.piece(block)
            if shard is not None:
                piece = share_of(piece, block.first_document, *shard)
            return TokenBatch(*encoder.words(piece.text), piece.names if self.named else None)

        return parallel_map(encode, self.store.blocks, ReadingPlan.within(resources).workers)
