"""Chooses which of the counted words a vocabulary keeps, and says what was left out."""

import dataclasses
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from jetools.corpus.settings import MAX_WORDS, VocabSettings
from jetools.corpus.tokens.phrase_list import phrase_token
from jetools.corpus.tokens.store import TokenizedCorpus
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.vocabulary.extending import Extension
from jetools.corpus.vocabulary.filters import left_out, widespread_words
from jetools.corpus.vocabulary.tally import RankedWords, Tally
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Header
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, note, warn

_WORDS_SHOWN = 8


class Selection(NamedTuple):
    """`tokenizer` joins only the phrases among `words`; `options` says how they were chosen."""

    words: RankedWords
    tokenizer: Tokenizer
    options: Header


def select_words(
    tally: Tally,
    tokenizer: Tokenizer,
    settings: VocabSettings,
    options: Header,
    label: str,
    base: Vocabulary | None = None,
    text: TokenizedCorpus | None = None,
    stop_list: Collection[str] = (),
) -> Selection:
    """`base` is the vocabulary to extend, and `text` the corpus, for --max-doc-share.

    `stop_list` has this run's stop words in clear. Only a `base` can have others.
    """
    stopwords = WordCounts.of(sorted(stop_list), np.zeros(len(stop_list), np.int64))
    if "shard" in options:
        words = _within_limit(tally.ranked(1, MAX_WORDS + 1, stopwords), label)
        seen = _seen(options["tokens"], words.distinct)
        note(f"{seen}; a shard keeps them all, so give --min-count and --max-vocab to `merge`")
        return Selection(words, tokenizer, {**options, "min_count": 1, "max_vocab": None})
    if not options["tokens"]:
        raise JetoolsError(f"{label}: there are no words in it. Check the path and the options.")

    options = {**options, "min_count": settings.min_count, "max_vocab": settings.max_vocab}
    most = settings.max_vocab or MAX_WORDS + 1
    extension = Extension(base, tally, settings.min_count) if base else None
    is_filtered = bool(base or options.get("drop")) or settings.max_doc_share is not None
    words = tally.ranked(settings.min_count, MAX_WORDS + 1 if is_filtered else most, stopwords)
    _report_stopwords(words.left_out, len(stopwords))
    if extension:
        words, most = extension.new_words(words), most - len(extension.base)
    if text and settings.max_doc_share is not None:
        widespread = widespread_words(words, text, tokenizer, settings.max_doc_share, tally.threads)
        _report_widespread(widespread, settings.max_doc_share)
        options["max_doc_share"] = settings.max_doc_share
        options["widespread"] = sorted({*options.get("widespread", ()), *widespread})
    if is_filtered:
        is_left_out = left_out(options)
        words = words.where(lambda word: not is_left_out(word), most)
    if extension:
        words, options = extension.finish(words, options)
    elif not len(_within_limit(words, label)):
        remedy = "Lower --min-count" if settings.min_count > 1 else "Leave out fewer words"
        raise JetoolsError(
            f"{label}: of {_seen(options['tokens'], words.distinct)}, none is left at --min-count "
            f"{settings.min_count}. {remedy}, or give more text."
        )
    tokenizer, phrase_uses = _keep_phrases(words, tokenizer, left_out({**options, "drop": []}))
    if not extension:
        covered = (sum(int(piece.counts.sum()) for piece in words) - phrase_uses) / options[
            "tokens"
        ]
        note(
            f"{_seen(options['tokens'], words.distinct)}; kept {counted(len(words), 'word')}, "
            f"which cover {covered:.1%} of the tokens"
        )
    return Selection(words, tokenizer, options)


def _seen(tokens: int, distinct: int) -> str:
    return f"{counted(tokens, 'token')} of {counted(distinct, 'distinct word')}"


def _within_limit(words: RankedWords, label: str) -> RankedWords:
    if len(words) > MAX_WORDS:
        raise JetoolsError(f"{label}: over the limit of {MAX_WORDS:,} words. Raise --min-count.")
    return words


def _keep_phrases(
    words: RankedWords, tokenizer: Tokenizer, is_unwanted: Callable[[str], bool]
) -> tuple[Tokenizer, int]:
    """The tokenizer that leaves rare phrases as their words, and the uses of the other phrases.

    A phrase that `is_unwanted` is still joined, so that it is left out as a whole.
    """
    if not tokenizer.phrases:
        return tokenizer, 0
    listed = set(map(phrase_token, tokenizer.phrases.phrases))
    kept = {
        word: count
        for piece in words
        for word, count in zip(piece.words(), piece.counts.tolist(), strict=True)
        if word in listed
    }
    if kept:
        note(f"kept {len(kept):,} of {counted(len(listed), 'phrase')}")
    else:
        warn(
            f"none of {counted(len(listed), 'phrase')} is frequent enough to be kept. Check "
            "--phrases, --tokenizer and --min-count."
        )
    phrases = tokenizer.phrases.joining_only(lambda token: token in kept or is_unwanted(token))
    return dataclasses.replace(tokenizer, phrases=phrases), sum(kept.values())


def _report_stopwords(matched: int, listed: int) -> None:
    if matched:
        note(f"{matched:,} of {counted(listed, 'stop word')} matched, and were left out")
    elif listed:
        warn(
            f"0 of {counted(listed, 'stop word')} matched a word of the text. Check the list's "
            "language and letter case, and --tokenizer."
        )


def _report_widespread(words: list[str], share: float) -> None:
    shown = ", ".join(words[:_WORDS_SHOWN]) + (", ..." if words[_WORDS_SHOWN:] else "")
    found = (
        f"left out {counted(len(words), 'word')} found in over {100 * share:g}% of the documents"
    )
    note(f"{found}: {shown}" if words else found)
