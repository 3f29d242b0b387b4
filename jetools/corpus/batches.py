"""A corpus as batches of word ids, or as whole documents."""

import abc
import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from jetools.corpus import _text
from jetools.corpus.reading.blocks import WORKER_BYTES, Blocks, ReadingPlan
from jetools.corpus.reading.documents import FieldValues
from jetools.corpus.reading.sources import Corpus as Corpus
from jetools.corpus.reading.sources import Source as Source
from jetools.corpus.settings import TextOptions
from jetools.corpus.shards import Shard
from jetools.corpus.tokens.advice import with_advice
from jetools.corpus.tokens.sharing import SharedCorpus, store_corpus
from jetools.corpus.tokens.store import TokenizedCorpus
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
    names: Sequence[str] | None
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

    def growth(self, resources: Resources) -> int:
        """The part of `reader_memory` that a run with these `resources` would hold already."""
        return 0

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
    """Reads `sources` for each call of `batches`, unless they are a `SharedCorpus`."""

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
        if isinstance(self.sources, SharedCorpus) and not self.options.shard:
            stored = self._stored(self.sources, resources)
            return stored.batches(
                resources, keep_unknown=keep_unknown, mark_breaks=mark_breaks, shard=shard
            )
        text = dataclasses.replace(self.options, shard=shard or self.options.shard)
        blocks = Blocks(self.sources, text, resources, self.vocabulary.text_field, self.named)
        return encode_blocks(blocks, self.vocabulary, self.named, keep_unknown, mark_breaks)

    def _stored(self, corpus: SharedCorpus, resources: Resources) -> "StoredText":
        """Stages with the same words share one store of ids."""
        vocabulary, text = self.vocabulary, self.options
        blocks = Blocks(corpus, text, resources, vocabulary.text_field)
        key = vocabulary.words, vocabulary.tokenization, vocabulary.text_field, text
        store = corpus.store(key, functools.partial(store_corpus, blocks, vocabulary.tokenization))
        return StoredText(vocabulary, self.label, self.vocabulary_label, text, self.named, store)


@dataclasses.dataclass(frozen=True, eq=False)
class StoredText(TrainingText):
    """Takes its batches from a `store` of the corpus's tokens.

    The first pass joins the phrases and leaves ids in the store, so later ones only copy those.
    """

    store: TokenizedCorpus

    def reader_memory(self, resources: Resources) -> int:
        working = ReadingPlan.within(resources).workers * WORKER_BYTES
        return IdTable.memory(len(self.vocabulary)) + working + self.growth(resources)

    def growth(self, resources: Resources) -> int:
        return self.store.growth(resources)

    def batches(
        self,
        resources: Resources,
        *,
        keep_unknown: bool = False,
        mark_breaks: bool = False,
        shard: Shard | None = None,
    ) -> Iterator[TokenBatch]:
        words, store, shard = len(self.vocabulary), self.store, shard or self.options.shard
        unnumbered = () if all(block.has_ids for block in store.blocks) else self.vocabulary.words
        table = IdTable(unnumbered, keep_unknown=True, mark_breaks=True, own_mark=True)
        below = words + keep_unknown + (keep_unknown and mark_breaks)

        def encode(text: bytes) -> tuple[Ids, Counts]:
            return table.encode(self.vocabulary.tokenization.phrases.join(text))

        def batch(index: int) -> TokenBatch:
            marked, marked_ends = store.ids(index, encode)
            ids, ends = np.empty_like(marked), np.empty_like(marked_ends)
            ids = ids[: _text.keep_ids(marked, marked_ends, below, words, ids, ends)]
            block = store.blocks[index]
            whole = TokenBatch(ids, ends, store.names(block) if self.named else None)
            return _share(whole, block.first_document, *shard) if shard else whole

        return parallel_map(batch, range(len(store.blocks)), ReadingPlan.within(resources).workers)


def _share(batch: TokenBatch, before: int, index: int, count: int) -> TokenBatch:
    """The part that is in shard `index` of `count`, of a batch that follows `before` documents."""
    lengths = np.diff(batch.ends, prepend=0, append=len(batch.ids))
    ours = slice((index - before) % count, None, count)
    is_ours = np.zeros(len(lengths), bool)
    is_ours[ours] = True
    names = None if batch.names is None else batch.names[ours]
    return TokenBatch(batch.ids[np.repeat(is_ours, lengths)], np.cumsum(lengths[:-1][ours]), names)
