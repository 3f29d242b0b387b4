"""Counts the words of a corpus, and writes the vocabulary."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.documents import Piece
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import MAX_WORDS, TextOptions, VocabSettings
from jetools.corpus.tokens.advice import with_advice
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.vocabulary.tally import RankedWords, Tally
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import ContainerWriter, Header
from jetools.formats.glove_vocabulary import MAX_WORD_BYTES, write_glove_vocabulary
from jetools.formats.lines import read_word_list
from jetools.runtime.arrays import Counts
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.io.outputs import Output
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources
from jetools.runtime.threads import parallel_map

ENGLISH = "english"
# Bounds the stop list, which is stored in the file's header so that `merge` can apply it.
MAX_STOPWORD_BYTES = 2 << 20
# The least memory in which one thread can count.
SMALLEST_BUDGET = 8 << 20


@dataclasses.dataclass(frozen=True)
class Counted:
    """A vocabulary on its way to a file. Its words may be too many to hold at once."""

    words: RankedWords
    tokenizer: Tokenizer
    text_field: str | None
    options: Header

    def write(self, output: Output, file_format: str) -> None:
        if file_format == "glove":
            self._write_glove(output)
            return
        empty = Vocabulary([], np.empty(0, np.int64), self.tokenizer, self.text_field, self.options)
        writer = ContainerWriter(output, "vocabulary", empty.header())
        data_name, ends_name, counts_name = empty.arrays()
        size, words = sum(len(piece.data) for piece in self.words), len(self.words)
        writer.array_in_pieces(data_name, np.uint8, size, (piece.data for piece in self.words))
        writer.array_in_pieces(ends_name, np.int64, words, self._ends())
        writer.array_in_pieces(counts_name, np.int64, words, (piece.counts for piece in self.words))
        writer.finish()

    def _ends(self) -> Iterator[Counts]:
        offset = 0
        for piece in self.words:
            yield piece.ends + offset
            offset += len(piece.data)

    def _write_glove(self, output: Output) -> None:
        overlong = 0
        for piece in self.words:
            fits = np.diff(piece.ends, prepend=0) <= MAX_WORD_BYTES
            overlong += len(piece) - int(fits.sum())
            words = [word for word, kept in zip(piece.words(), fits.tolist(), strict=True) if kept]
            write_glove_vocabulary(output, words, piece.counts[fits])
        if overlong:
            warn(
                f"left out {counted(overlong, 'word')} of over {MAX_WORD_BYTES} bytes, "
                "which GloVe's programs cannot read."
            )


@contextlib.contextmanager
def count_words(
    corpus: Corpus, settings: VocabSettings, text: TextOptions, resources: Resources
) -> Iterator[Counted]:
    if text.shard is not None and settings.format == "glove":
        raise UsageError(
            "GloVe's format cannot say which shard it holds. Give --format glove to "
            "`jetools merge` instead."
        )
    tokenizer = Tokenizer(settings.tokenizer)
    options: Header = {"stopwords": read_stopwords(settings.stopwords, tokenizer)}
    blocks = Blocks(corpus, text, resources)
    needs = Needs(
        "counting words",
        fixed=blocks.plan.memory,
        per_thread=SMALLEST_BUDGET,
        most_threads=blocks.plan.workers,
    )
    plan = plan_memory(resources, needs)
    threads = plan.threads
    with Tally(plan.buffers + threads * SMALLEST_BUDGET, threads, resources) as tally:

        def count(block: Piece) -> int:
            return tally.counter().count(tokenizer.separate(block.text))

        options["tokens"] = 0
        with Progress("counting", None, "tokens") as progress:
            pieces = with_advice(blocks, tokenizer, choosing=True)
            for tokens in parallel_map(count, pieces, threads):
                options["tokens"] += tokens
                progress.advance(tokens)
        if text.shard is not None:
            whole = {"documents": blocks.findings.documents.total(), "checksum": blocks.checksum}
            options["shard"] = {"index": text.shard[0], "count": text.shard[1], "corpus": whole}
        words, options = select_words(tally, settings, options, blocks.label)
        yield Counted(words, tokenizer, text.text_field, options)


def select_words(
    tally: Tally, settings: VocabSettings, options: Header, label: str
) -> tuple[RankedWords, Header]:
    """The words to keep, and `options` with the limits that chose them."""
    is_shard = "shard" in options
    min_count, max_vocab = (1, None) if is_shard else (settings.min_count, settings.max_vocab)
    stopwords = WordCounts.of(options["stopwords"], np.zeros(len(options["stopwords"]), np.int64))
    words = tally.ranked(min_count, max_vocab or MAX_WORDS + 1, stopwords)
    seen = f"{counted(options['tokens'], 'token')} of {counted(words.distinct, 'distinct word')}"
    if len(words) > MAX_WORDS:
        raise JetoolsError(f"{label}: over the limit of {MAX_WORDS:,} words. Raise --min-count.")
    if is_shard:
        note(f"{seen}; a shard keeps them all, so give --min-count and --max-vocab to `merge`")
    elif not options["tokens"]:
        raise JetoolsError(f"{label}: there are no words in it. Check the path and the options.")
    elif not len(words):
        remedy = "Lower --min-count" if min_count > 1 else "Shorten --stopwords"
        raise JetoolsError(
            f"{label}: of {seen}, none is left at --min-count {min_count}. {remedy}, "
            "or give more text."
        )
    else:
        covered = sum(int(piece.counts.sum()) for piece in words) / options["tokens"]
        note(f"{seen}; kept {counted(len(words), 'word')}, which cover {covered:.1%} of the tokens")
    return words, {**options, "min_count": min_count, "max_vocab": max_vocab}


def read_stopwords(location: Location | None, tokenizer: Tokenizer) -> list[str]:
    """Cut up as the corpus is, so that "The" in the list meets "the" in the text."""
    if location is None:
        return []
    if location == ENGLISH:
        location = Path(__file__).with_name("english_stopwords.txt")
    elif os.fspath(location).isalpha() and not os.path.exists(location):
        raise JetoolsError(
            f"{location}: no such file, and the only built-in list is {ENGLISH}. Check --stopwords."
        )
    words = sorted(set(tokenizer.tokens(" ".join(read_word_list(location)))))
    if sum(len(word.encode()) + 2 for word in words) > MAX_STOPWORD_BYTES:
        raise JetoolsError(
            f"{display_name(location)}: over the limit of {MAX_STOPWORD_BYTES >> 20} MiB of stop "
            "words. Check --stopwords."
        )
    return words
