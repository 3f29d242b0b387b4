"""A corpus to an index that `search` answers from."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator

import numpy as np

from jetools.api.embed import open_model
from jetools.corpus.batches import Corpus
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import as_sources, corpus_files
from jetools.corpus.settings import AUTO, TextOptions
from jetools.corpus.tokens.advice import with_advice
from jetools.corpus.tokens.choosing import choose_tokenizer
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.models import Model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.io.outputs import open_output
from jetools.runtime.messages import counted, logger, note
from jetools.runtime.options import check_range, option_name
from jetools.runtime.planner import plan_memory
from jetools.runtime.resources import Resources
from jetools.text_search.embedder import CACHED_WORDS
from jetools.text_search.index import Index
from jetools.text_search.indexing import (
    IndexParts,
    adapted_words,
    build_index,
    count_words,
    index_needs,
)
from jetools.text_search.settings import SPELLING_DIM, EmbedSettings
from jetools.text_search.spilt import SpiltCorpus
from jetools.text_search.stored_model import NoGuesses
from jetools.text_search.streaming import document_batches
from jetools.vectors.settings import ModelOptions
from jetools.vectors.table import WordVectors

# The dimensions of a model that is trained here. Its training leaves so many bytes in use, and for
# each word so many more, which take in the tables for guessing.
_DIM, _TRAINED_BYTES, _TRAINED_WORD_BYTES = 100, 48 << 20, 3000


def index(
    corpus: Corpus,
    output: Location | None = None,
    *,
    model: Model | Location | None = None,
    seed: int = 0,
    settings: EmbedSettings | None = None,
    loading: ModelOptions | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> Index:
    """Index the documents of a corpus, as `jetools index` does, and return the index.

    Args:
        corpus: One or more paths or URIs, or an iterable of token lists. It is read once.
        output: Where to write the index too.
        model: The word vectors to start from, or their path. By default, WeMAP is trained on the
            corpus.
        seed: Seeds that training, and the tuning of the vectors.
        settings: The columns for spelling.
        loading: How to open the model. Its `tokenizer` also serves where there is no model.
        text: How files are read.
        resources: The threads, memory and temporary folder.
    """
    resources = (resources or Resources()).beside(output)
    with indexing(corpus, output, model, seed, settings, loading, text, resources) as (
        parts,
        label,
    ):
        return parts.opened(label, resources)


@contextlib.contextmanager
def indexing(
    corpus: Corpus,
    output: Location | None,
    model: Model | Location | None,
    seed: int,
    settings: EmbedSettings | None,
    loading: ModelOptions | None,
    text: TextOptions | None,
    resources: Resources,
) -> Iterator[tuple[IndexParts, str]]:
    """Does the work of `index`, and gives the index's parts and its name for messages."""
    text, resources = text or TextOptions(), resources.beside(output)
    sources, settings = as_sources(corpus), settings or EmbedSettings()
    loading = loading or ModelOptions()
    check_range("--seed", seed, 0, 2**32 - 1)
    if model is None and (unused := [name for name in loading.given if name != "tokenizer"]):
        raise UsageError(f"{option_name(unused[0])} is for opening a model. Give --model too.")
    with contextlib.ExitStack() as stack:
        stream = None
        if output is not None:
            path = model.path if isinstance(model, Model) else model
            inputs = [path, loading.vocab, *corpus_files(sources, text)]
            stream = stack.enter_context(open_output(output, inputs, costly=True))
        loaded = None if model is None else open_model(model, loading, resources)
        field = text.text_field or (loaded.vocabulary.text_field if loaded else None)
        blocks = Blocks(sources, text, resources, field, named=True)
        if loaded is None:
            tokenizer = choose_tokenizer(loading.tokenizer or AUTO, blocks)
        else:
            tokenizer = loaded.vocabulary.tokenization
        collection = stack.enter_context(SpiltCorpus(blocks.label, resources))
        pieces = with_advice(blocks, tokenizer)
        collection.read(document_batches(pieces, blocks.label, blocks.plan.record_limit))
        words = count_words(collection, tokenizer)
        if loaded is None:
            # Too little memory is refused now, and not after the training.
            trained = _TRAINED_BYTES + _TRAINED_WORD_BYTES * adapted_words(words)
            plan_memory(resources, index_needs(collection, words, _DIM, settings, trained))
            table, vocabulary = _own_model(collection, words, tokenizer, seed)
            are_ids = vocabulary.holds_ids and table.vectors.any()
            settings = settings.inheriting({"spelling_dim": 0 if are_ids else SPELLING_DIM})
        else:
            table, vocabulary = loaded.table, loaded.vocabulary
        vocabulary = dataclasses.replace(vocabulary, text_field=field)
        parts = build_index(collection, words, table, vocabulary, settings, seed)
        if stream is not None:
            parts.write(stream)
            documents = counted(collection.documents, "document")
            note(f"indexed {documents} with {counted(len(words), 'distinct word')}")
        yield parts, blocks.label if output is None else display_name(output, "the index")


def _own_model(
    collection: SpiltCorpus, words: WordCounts, tokenizer: Tokenizer, seed: int
) -> tuple[WordVectors, Vocabulary]:
    """WeMAP on the words that occur twice. If few documents have two of those, a row of zeros."""
    from jetools.api.training import train_wemap

    repeated = words.counts[: adapted_words(words)]
    if repeated.sum() <= collection.documents:
        vocabulary = Vocabulary(words.between(0, 1).words(), words.counts[:1], tokenizer)
        vectors = np.zeros((1, 1), np.float32)
        return WordVectors(
            vocabulary.words, vectors, collection.label, vocabulary.counts, NoGuesses(1)
        ), vocabulary
    note("training word vectors on the documents")
    with _without_notes():
        model = train_wemap(
            corpus=f"/dev/fd/{collection.text.file.descriptor}",
            tokenizer=tokenizer.rules,
            dim=_DIM,
            min_count=2,
            max_vocab=CACHED_WORDS,
            seed=seed,
            text=TextOptions(input_format="text", documents="line", encoding="utf-8"),
            resources=collection.resources,
        )
    table = dataclasses.replace(model.table, label=collection.label)
    return table, dataclasses.replace(model.vocabulary, tokenization=tokenizer)


@contextlib.contextmanager
def _without_notes() -> Iterator[None]:
    """The trainer's notes would be about a temporary file, and about options that `index` lacks."""

    def is_error(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    logger.addFilter(is_error)
    try:
        yield
    finally:
        logger.removeFilter(is_error)
