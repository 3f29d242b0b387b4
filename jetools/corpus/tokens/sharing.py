"""Lets several stages share one reading and tokenizing of a corpus."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.documents import Piece
from jetools.corpus.reading.sources import Sources
from jetools.corpus.tokens.advice import with_advice
from jetools.corpus.tokens.store import StoredBlock, TokenizedCorpus
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.arrays import AnyArray
from jetools.runtime.io.locations import Location
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map

Result = TypeVar("Result")


class SharedCorpus(Sources):
    """Files to give to several stages as their corpus. The first to need its tokens stores them.

    They are kept in --temp-dir until the `with` block ends, so they take none of --memory.
    """

    def __init__(self, corpus: Iterable[Location], resources: Resources) -> None:
        super().__init__(corpus)
        self._resources, self._closing = resources, contextlib.ExitStack()
        self._stores: list[tuple[object, TokenizedCorpus]] = []

    def __enter__(self) -> "SharedCorpus":
        return self

    def __exit__(self, *_: Any) -> None:
        self._closing.close()

    def store(self, key: object, fill: Callable[[TokenizedCorpus], None]) -> TokenizedCorpus:
        """The store that was made for an equal `key`, or else a new one after `fill`."""
        for earlier, store in self._stores:
            if earlier == key:
                return store
        fill(store := self._closing.enter_context(TokenizedCorpus(self._resources, True, room=0)))
        self._stores.append((key, store))
        return store

    def pieces(self, blocks: Blocks, tokenizer: Tokenizer) -> Iterator[Piece]:
        """What `blocks` would give after the tokenizer's `cut`, with the documents' names."""
        request, rules = blocks.request, tokenizer.plain

        def fill(store: TokenizedCorpus) -> None:
            named = Blocks(list(self), request.options, self._resources, request.usual_field, True)
            store_corpus(named, rules, store)

        options = dataclasses.replace(request.options, text_field=request.text_fields)
        store = self.store((rules, options), fill)
        return parallel_map(store.piece, store.blocks, request.threads, request.threads + 1)


def map_corpus(
    work: Callable[[Piece, bytes | AnyArray], Result],
    blocks: Blocks,
    tokenizer: Tokenizer,
    threads: int,
) -> Iterator[Result]:
    """`Tokenizer.map_blocks`, which takes the stored tokens of a shared corpus."""
    corpus = blocks.sources
    if isinstance(corpus, SharedCorpus) and not blocks.request.options.shard:
        return tokenizer.map_blocks(work, corpus.pieces(blocks, tokenizer), threads, are_cut=True)
    return tokenizer.map_blocks(work, with_advice(blocks, tokenizer), threads)


def store_corpus(blocks: Blocks, tokenizer: Tokenizer, store: TokenizedCorpus) -> None:
    """Fills `store` with the separated words of the corpus."""

    def put(block: Piece, words: bytes | AnyArray) -> StoredBlock:
        return store.put(words, block.names)

    with Progress("reading", None, "documents") as progress:
        for stored in map_corpus(put, blocks, tokenizer, blocks.plan.workers):
            store.add(stored)
            progress.advance(stored.documents)
