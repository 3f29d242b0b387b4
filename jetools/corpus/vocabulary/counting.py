"""Counts the words of a corpus, and writes the vocabulary."""

import contextlib
import dataclasses
from collections.abc import Iterator

import numpy as np

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.documents import Piece
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import (
    AUTO,
    MAX_WORDS,
    TextField,
    TextOptions,
    VocabSettings,
    stop_lists,
)
from jetools.corpus.tokens.choosing import choose_tokenizer, suitable_rules
from jetools.corpus.tokens.phrase_list import PhraseList, phrase_token
from jetools.corpus.tokens.sharing import map_corpus
from jetools.corpus.tokens.store import StoredBlock, TokenizedCorpus
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.vocabulary.extending import Base
from jetools.corpus.vocabulary.filters import filter_options
from jetools.corpus.vocabulary.glossary import with_phrases
from jetools.corpus.vocabulary.selecting import Selection, select_words
from jetools.corpus.vocabulary.stopwords import read_stop_list
from jetools.corpus.vocabulary.tally import Tally
from jetools.corpus.vocabulary.vocabulary import LOADED_WORD_BYTES, Vocabulary
from jetools.formats.container import ContainerWriter
from jetools.formats.glove_vocabulary import MAX_WORD_BYTES, write_glove_vocabulary
from jetools.runtime.arrays import AnyArray, Counts
from jetools.runtime.errors import UsageError
from jetools.runtime.io.outputs import Output
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.progress import Progress
from jetools.runtime.resources import Resources

# The least memory in which one thread can count.
SMALLEST_BUDGET = 8 << 20
# For each word of a vocabulary that is extended: its entry in a dictionary, and packed copies.
_BASE_WORD_BYTES = 180
# For each phrase: a second copy of the list, which marks the phrases that are kept.
_PHRASE_BYTES = 500


@dataclasses.dataclass(frozen=True)
class Counted:
    """The vocabulary of the corpus `label`. Its words may be too many to hold at once."""

    selection: Selection
    text_field: TextField
    label: str

    def vocabulary(self, resources: Resources) -> Vocabulary:
        """All of it in memory, as it would be loaded from its file."""
        pieces, tokenizer, options = self.selection
        needed = sum(LOADED_WORD_BYTES * len(piece) + len(piece.data) for piece in pieces)
        resources.check_loading(needed, f"the {counted(len(pieces), 'word')} of {self.label}")
        words = [word for piece in pieces for word in piece.words()]
        counts = np.concatenate([piece.counts for piece in pieces])
        return Vocabulary(words, counts, tokenizer, self.text_field, options)

    def write(self, output: Output, file_format: str) -> None:
        if file_format == "glove":
            self._write_glove(output)
            return
        words, tokenizer, options = self.selection
        empty = Vocabulary([], np.empty(0, np.int64), tokenizer, self.text_field, options)
        writer = ContainerWriter(output, "vocabulary", empty.header())
        data_name, ends_name, counts_name, *_ = empty.arrays()
        size = sum(len(piece.data) for piece in words)
        writer.array_in_pieces(data_name, np.uint8, size, (piece.spelt() for piece in words))
        writer.array_in_pieces(ends_name, np.int64, len(words), self._ends())
        writer.array_in_pieces(counts_name, np.int64, len(words), (piece.counts for piece in words))
        writer.arrays(tokenizer.phrases.arrays())
        writer.finish()

    def _ends(self) -> Iterator[Counts]:
        offset = 0
        for piece in self.selection.words:
            yield piece.ends + offset
            offset += len(piece.data)

    def _write_glove(self, output: Output) -> None:
        if self.selection.tokenizer.spaced:
            raise UsageError("GloVe's format cannot hold words with spaces. Leave out --format.")
        if (rules := self.selection.tokenizer.rules) != "whitespace":
            note(f"GloVe's format records no tokenizer: give its readers --tokenizer {rules}")
        overlong = 0
        for piece in self.selection.words:
            fits = np.diff(piece.ends, prepend=0) <= MAX_WORD_BYTES
            overlong += len(piece) - int(fits.sum())
            words = [word for word, kept in zip(piece.words(), fits.tolist(), strict=True) if kept]
            write_glove_vocabulary(output, words, piece.counts[fits])
        if overlong:
            warn(
                f"left out {counted(overlong, 'word')} of over {MAX_WORD_BYTES} bytes, "
                "which GloVe's programs cannot read."
            )
        if self.selection.tokenizer.phrases:
            warn(
                "GloVe's format cannot hold the list of phrases, so a command that reads this "
                "vocabulary will not join them. For that, leave out --format glove."
            )


@contextlib.contextmanager
def count_words(
    corpus: Corpus,
    settings: VocabSettings,
    text: TextOptions,
    resources: Resources,
    base: Base | None = None,
    store: TokenizedCorpus | None = None,
) -> Iterator[Counted]:
    """Reads the corpus once, adding its words to `base` and its tokenized text to `store`."""
    if text.shard is not None:
        _check_sharded(settings)
    if base:
        base.check(settings)
    old = base.vocabulary if base else None
    usual_field = old.text_field if old else None
    blocks = Blocks(corpus, text, resources, usual_field, named=bool(store and store.named))
    if base and not base.is_foreign:
        tokenizer = base.vocabulary.tokenization
        if (settings.tokenizer, tokenizer.rules) == (AUTO, "whitespace") and not blocks.is_text:
            tokenizer = dataclasses.replace(tokenizer, spaced=True)
    elif settings.format == "glove" and settings.tokenizer == AUTO and blocks.is_text:
        tokenizer = _glove_tokenizer(settings, blocks)
    else:
        tokenizer = choose_tokenizer(settings.tokenizer, blocks)
    tokenizer = with_phrases(tokenizer, settings.phrases, resources)
    stop_list = read_stop_list(stop_lists(settings.stopwords), tokenizer)
    tokenizer = stop_list.applied_to(tokenizer)
    options = filter_options(
        settings, stop_list, tokenizer, None if base and base.is_foreign else old
    )
    if base and base.is_foreign and options["stopwords"]:
        old = base.vocabulary.without(stop_list.words)
    with contextlib.ExitStack() as stack:
        if store is None and settings.max_doc_share is not None:
            store = stack.enter_context(TokenizedCorpus(resources))
        held = _BASE_WORD_BYTES * len(old or ()) + _PHRASE_BYTES * len(tokenizer.phrases)
        tally = stack.enter_context(word_tally(blocks, resources, store, held))
        with Tally(
            SMALLEST_BUDGET + _PHRASE_BYTES * len(tokenizer.phrases), tally.threads, resources
        ) as phrases:
            options["tokens"] = count_tokens(blocks, tokenizer, tally, store, phrases)
            if settings.phrases and text.shard is None:
                tokenizer = _with_seen_phrases(tokenizer, phrases, old)
        # Older releases can read the vocabulary unless some token really had a space.
        if not (blocks.findings.has_spaced_tokens or (old and old.tokenization.spaced)):
            tokenizer = dataclasses.replace(tokenizer, spaced=False)
        if text.shard is not None:
            whole = {"documents": blocks.findings.documents.total(), "checksum": blocks.checksum}
            options["shard"] = {"index": text.shard[0], "count": text.shard[1], "corpus": whole}
        selection = select_words(
            tally, tokenizer, settings, options, blocks.label, old, store, stop_list.words
        )
        yield Counted(selection, text.text_field or usual_field, blocks.label)


def _glove_tokenizer(settings: VocabSettings, blocks: Blocks) -> Tokenizer:
    """GloVe's file cannot record a choice, so its readers split at blanks, as GloVe does."""
    sample = blocks.sample()
    if suitable_rules(sample)[0] == "unicode" and sample != sample.lower():
        problem = 'with --format glove, tokens stay as they are, so "The" is not "the"'
        remedy = "Give --tokenizer unicode for raw text, or else --tokenizer whitespace."
        if settings.stopwords:
            raise UsageError(f"{problem}, and --stopwords would miss it. {remedy}")
        warn(f"{problem}. {remedy}")
    return Tokenizer("whitespace")


def word_tally(
    blocks: Blocks, resources: Resources, store: TokenizedCorpus | None, held: int = 0
) -> Tally:
    """A tally with all the memory that reading, the `store` and `held` more bytes leave."""
    needs = Needs(
        "counting words",
        fixed=blocks.plan.memory + held + (store.room if store else 0),
        per_thread=SMALLEST_BUDGET,
        most_threads=blocks.plan.workers,
    )
    plan = plan_memory(resources, needs)
    return Tally(plan.buffers + plan.threads * SMALLEST_BUDGET, plan.threads, resources)


def count_tokens(
    blocks: Blocks,
    tokenizer: Tokenizer,
    tally: Tally,
    store: TokenizedCorpus | None,
    phrases: Tally | None = None,
) -> int:
    """Counts every word, and every phrase as well. Returns the number of words in the text.

    The tally `phrases` gets the phrases alone.
    """

    def count(block: Piece, words: bytes | AnyArray) -> tuple[int, StoredBlock | None]:
        if tokenizer.phrases:
            found = tokenizer.phrases.occurrences(words)
            for one in (tally,) if phrases is None else (tally, phrases):
                one.counter().count(found)
        return tally.counter().count(words), store.put(words, block.names) if store else None

    total = 0
    with Progress("counting", None, "tokens") as progress:
        for tokens, stored in map_corpus(count, blocks, tokenizer, tally.threads):
            if store and stored:
                store.add(stored)
            total += tokens
            progress.advance(tokens)
    return total


def _with_seen_phrases(tokenizer: Tokenizer, seen: Tally, old: Vocabulary | None) -> Tokenizer:
    """Forgets the listed terms that the text never had, so that no model gives them away."""
    ranked = seen.ranked(1, MAX_WORDS, WordCounts.empty(0, 0))
    tokens = {token for piece in ranked for token in piece.words()}
    tokens.update(map(phrase_token, old.tokenization.phrases.phrases if old else ()))
    kept = [phrase for phrase in tokenizer.phrases.phrases if phrase_token(phrase) in tokens]
    if unseen := len(tokenizer.phrases) - len(kept):
        advice = "" if kept else " Check --phrases and --tokenizer."
        (note if kept else warn)(f"the text lacks {counted(unseen, 'listed phrase')}.{advice}")
    return dataclasses.replace(tokenizer, phrases=PhraseList(kept))


def _check_sharded(settings: VocabSettings) -> None:
    if settings.format == "glove":
        raise UsageError(
            "GloVe's format cannot say which shard it holds. Give --format glove to "
            "`jetools merge` instead."
        )
    for name, value in ("--max-doc-share", settings.max_doc_share), ("--extend", settings.extend):
        if value is not None:
            raise UsageError(
                f"{name} needs the whole corpus, so it does not work with --shard. Count the "
                "words in one run; `cooccur` can still take shards."
            )
