"""Builds the index of a collection from a model's vectors, in two passes over its text."""

import dataclasses
import math

import numpy as np

from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Container, Header, write_container
from jetools.formats.strings import pack_strings
from jetools.runtime.arrays import AnyArray, Counts, Floats, Ids, unit_rows
from jetools.runtime.io.outputs import Output
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources
from jetools.runtime.simd import active_build
from jetools.runtime.threads import parallel_map, spans
from jetools.text_search import _ranking, signals
from jetools.text_search.adapting import Sample, Tuning, tune, word_weights
from jetools.text_search.embedder import (
    CACHED_WORDS,
    DOCUMENT,
    PIECE_WORDS,
    WORD,
    Embedder,
    count_terms,
)
from jetools.text_search.index import KIND, Index
from jetools.text_search.settings import SPELLING_DIM, EmbedSettings
from jetools.text_search.spilt import Column, SpiltCorpus, mapped
from jetools.text_search.stems import learn_stems
from jetools.text_search.stored_model import NoGuesses, model_parts, read_model_parts
from jetools.text_search.streaming import DocumentBatch, thread_bytes
from jetools.text_search.word_rows import NUMBER_WEIGHT, WordRows, meaning_dim
from jetools.text_search.words import Words
from jetools.vectors.table import WordVectors

# The spelling has at most this share of an adapted row, as the other signals match words too.
MOST_SPELLING = 0.3
# Words are weighed and tuned on evenly spaced documents with about so many tokens in all.
SAMPLE_TOKENS = 4_000_000
# A token of the sample has an id, a term, and a place in NumPy's temporary arrays.
_SAMPLE_TOKEN_BYTES = 32
# A word of the collection has a string, its entries in arrays, and its place among the heads.
_WORD_BYTES = 300
# The openings' n-grams are hashed to at most so many buckets, whose weights fit the CPU's cache.
_MOST_BUCKETS = 1 << 20
# Terms are read this many at a time while they are sorted by stem.
_PIECE_TERMS = 1 << 18


@dataclasses.dataclass(frozen=True)
class IndexParts:
    """The header and arrays of an index. Use them while their collection is open."""

    header: Header
    arrays: dict[str, AnyArray | Column]

    def write(self, output: Output) -> None:
        write_container(output, KIND, self.header, self.arrays)

    def opened(self, label: str, resources: Resources) -> Index:
        columns = {name: a for name, a in self.arrays.items() if isinstance(a, Column)}
        held = {name: a for name, a in self.arrays.items() if not isinstance(a, Column)}
        return Index(Container(label, KIND, self.header, held | mapped(columns, resources)))


def count_words(collection: SpiltCorpus, tokenizer: Tokenizer) -> WordCounts:
    needs = Needs(f"indexing {collection.label}", per_thread=thread_bytes(0), buffers=8 << 20)
    plan = plan_memory(collection.resources, needs)
    return collection.count_words(tokenizer, plan.threads, plan.buffers)


def adapted_words(counted: WordCounts) -> int:
    """How many words get a row of their own. One that occurs once tells nothing about itself."""
    return min(int(np.count_nonzero(counted.counts > 1)), CACHED_WORDS)


def index_needs(
    collection: SpiltCorpus, counted: WordCounts, dim: int, settings: EmbedSettings, model: int
) -> Needs:
    """With `dim` columns for meaning, beside the bytes that the `model` will take."""
    width = dim + (SPELLING_DIM if settings.spelling_dim is None else settings.spelling_dim)
    rows = 4 * adapted_words(counted) * (width + 2 * dim)
    words = _WORD_BYTES * len(counted) + IdTable.memory(len(counted))
    sample = _SAMPLE_TOKEN_BYTES * min(int(counted.counts.sum()), SAMPLE_TOKENS)
    fixed = model + rows + words + max(sample, 24 * _MOST_BUCKETS)
    return Needs(f"indexing {collection.label}", fixed, thread_bytes(width))


def build_index(
    collection: SpiltCorpus,
    counted: WordCounts,
    table: WordVectors,
    vocabulary: Vocabulary,
    settings: EmbedSettings,
    seed: int = 0,
) -> IndexParts:
    """Of `collection`, whose words are `counted`, with a model's `table` and `vocabulary`."""
    resources, adapted = collection.resources, adapted_words(counted)
    model = Embedder.memory(table, settings, cached=False) + table.guess_bytes()
    needs = index_needs(collection, counted, meaning_dim(table), settings, model)
    threads = plan_memory(resources, needs).threads
    table.prepare_guesses(resources)
    if (spelling_dim := settings.spelling_dim) is None:
        spelling_dim = SPELLING_DIM if table.spelling_informs else 0
    word_rows, words = WordRows(table, vocabulary, spelling_dim), counted.words()
    rows = np.empty((adapted, word_rows.width), np.float32)

    def fill(piece: slice) -> None:
        rows[piece] = word_rows(words[piece])

    list(parallel_map(fill, spans(adapted, PIECE_WORDS), threads))
    stems, weights = np.arange(len(words), dtype=np.uint32), np.ones(len(words), np.float32)
    if spelling_dim:
        stems = learn_stems(words, unit_rows(rows[:, : word_rows.dim]))
    stride = math.ceil(counted.counts.sum() / SAMPLE_TOKENS)
    arrays, sample = _postings(
        collection, vocabulary.tokenization, words, stems, adapted, stride, threads
    )
    if adapted:
        lengths = _adapt(rows, word_rows, words[:adapted], stems[:adapted], sample, seed)
        weights[:adapted] = np.sqrt(lengths)  # BM25 already discounts frequent words.

    # Documents are embedded with the model as the index keeps it, just as queries will be.
    header, kept = model_parts(table, vocabulary)
    stored, _ = read_model_parts(Container(table.label, KIND, header, kept))
    stored = stored if isinstance(stored.guesser, NoGuesses) else table
    embedder = Embedder(stored, vocabulary, EmbedSettings(spelling_dim), (words[:adapted], rows))
    header |= {
        "corpus": {"sha256": collection.digest},
        "options": {"spelling_dim": spelling_dim, "seed": seed, "tuned": sample.gains_from_tuning},
    }
    arrays |= {**kept, **pack_strings("words", words), **_documents(collection, embedder, threads)}
    arrays |= {"words.stems": stems, "words.weights": weights, "words.rows": rows}
    arrays |= {"names.bytes": collection.names, "names.ends": collection.name_ends}
    return IndexParts(header, arrays)


def _adapt(
    rows: Floats, word_rows: WordRows, words: list[str], stems: Ids, sample: Sample, seed: int
) -> Floats:
    """Weighs and tunes the `rows` of `words` on `sample`, in place, and returns the weights."""
    dim, share = word_rows.dim, min(word_rows.spelling_share, MOST_SPELLING)
    meanings = np.ascontiguousarray(rows[:, :dim])
    weights = word_weights(sample, meanings)
    meanings *= _factors(meanings, weights)
    if sample.gains_from_tuning:
        tune(sample, meanings, weights, stems, seed, Tuning())
    np.multiply(meanings, math.sqrt(1 - share), rows[:, :dim])
    least = NUMBER_WEIGHT * Words.of(words).folded().has_digit
    rows[:, dim:] *= _factors(rows[:, dim:], math.sqrt(share) * np.maximum(weights, least))
    return weights


def _factors(rows: Floats, lengths: AnyArray) -> Floats:
    """The column by which to multiply `rows` to give them these `lengths`."""
    present = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(lengths / np.where(present > 0, present, 1), np.float32)[:, None]


def _postings(
    collection: SpiltCorpus,
    tokenizer: Tokenizer,
    words: list[str],
    stems: Ids,
    adapted: int,
    stride: int,
    threads: int,
) -> tuple[dict[str, AnyArray | Column], Sample]:
    """The arrays for BM25, and the first `adapted` words of every `stride`th document.

    BM25 does not join phrases, so that a word finds the documents that have it in one.
    """
    table = IdTable(words)

    def read(batch: DocumentBatch) -> tuple[Ids, Counts, Sample]:
        separated = tokenizer.separate_words(batch.text)
        ids, ends = table.encode(separated)
        terms = count_terms(stems.take(ids), ends, np.zeros(len(words), np.uint32))
        terms[:, DOCUMENT] += batch.first
        lengths = np.diff(ends, prepend=0)
        if tokenizer.phrases:
            ids, ends = table.encode(tokenizer.phrases.join(separated))
        chosen = (batch.first + np.arange(batch.count)) % stride == 0
        kept = np.flatnonzero(np.repeat(chosen, np.diff(ends, prepend=0)) & (ids < adapted))
        sizes = np.diff(np.searchsorted(kept, ends), prepend=0)
        return terms, lengths, Sample(ids[kept], sizes[sizes > 0])

    spilt, lengths = collection.column(np.uint32, 3), collection.column(np.uint32)
    frequencies, ids, sizes = np.zeros(len(words), np.int64), [], []
    for terms, batch_lengths, sample in collection.map(read, threads, "stemming"):
        spilt.append(terms)
        lengths.append(batch_lengths)
        np.add.at(frequencies, terms[:, WORD], 1)
        ids.append(sample.ids)
        sizes.append(sample.lengths)
    pairs = _inverted(collection, spilt, frequencies)
    arrays: dict[str, AnyArray | Column] = {
        "documents.lengths": lengths,
        "postings.ends": np.cumsum(frequencies),
        "postings.pairs": pairs,
    }
    return arrays, Sample(np.concatenate(ids), np.concatenate(sizes))


def _inverted(collection: SpiltCorpus, terms: Column, frequencies: Counts) -> Column:
    """The terms' documents and counts, by stem. Each reading sorts as many stems as fit."""
    room = max(collection.resources.spare_memory() // 16, int(frequencies.max()))
    bounds, first = np.concatenate([[0], np.cumsum(frequencies)]), 0
    pairs = collection.column(np.uint32, 2)
    while first < len(frequencies):
        last = int(np.searchsorted(bounds, bounds[first] + room, "right")) - 1
        cursors = bounds[first:last] - bounds[first]
        postings = np.empty((bounds[last] - bounds[first], 2), np.uint32)
        for piece in spans(len(terms), _PIECE_TERMS):
            _ranking.invert(active_build(), terms[piece], first, cursors, postings)
        pairs.append(postings)
        first = last
    return pairs


def _documents(
    collection: SpiltCorpus, embedder: Embedder, threads: int
) -> dict[str, AnyArray | Column]:
    """The arrays of the documents' vectors and openings."""
    opening_bytes = min(len(collection.text), signals.OPENING_BYTES * collection.documents)
    ngrams = np.zeros(min(8 << opening_bytes.bit_length(), _MOST_BUCKETS), np.uint32)

    def describe(batch: DocumentBatch) -> tuple[dict[str, AnyArray], AnyArray, Counts]:
        signals.count_ngrams(openings := signals.openings_of(batch.text), ngrams)
        ends = np.flatnonzero(openings == ord("\n")) + 1
        return signals.quantized(embedder.block(batch.text)), openings, ends

    empty = signals.quantized(np.empty((0, embedder.width), np.float32))
    vectors = {name: collection.column(a.dtype.type, *a.shape[1:]) for name, a in empty.items()}
    texts, text_ends = collection.column(np.uint8), collection.column(np.int64)
    for quantized, openings, ends in collection.map(describe, threads, "embedding"):
        for name, column in vectors.items():
            column.append(quantized[name])
        text_ends.append(len(texts) + ends)
        texts.append(openings)
    return {
        **{f"vectors.{name}": column for name, column in vectors.items()},
        "openings.bytes": texts,
        "openings.ends": text_ends,
        "openings.weights": signals.ngram_weights(ngrams, collection.documents),
    }
