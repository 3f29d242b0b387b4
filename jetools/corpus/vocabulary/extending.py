"""`vocab --extend`: adds a corpus's counts and words to a vocabulary, whose ids stay."""

import dataclasses

import numpy as np

from jetools.corpus.settings import VocabSettings
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.corpus.vocabulary.tally import PIECE_BYTES, RankedWords, Tally
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Header, corrupt
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import display_name
from jetools.runtime.messages import counted, note
from jetools.runtime.resources import Resources


def load_base(settings: VocabSettings, resources: Resources) -> Vocabulary | None:
    """The vocabulary that --extend names. The default --tokenizer gives way to its own."""
    if settings.extend is None:
        return None
    rules = None if settings.tokenizer == VocabSettings.tokenizer else settings.tokenizer
    base, label = load_vocabulary(settings.extend, rules, resources), display_name(settings.extend)
    lists = [base.options.get(key, []) for key in ("stopwords", "widespread", "drop")]
    is_text = all(isinstance(one, list) and all(isinstance(w, str) for w in one) for one in lists)
    if not (len(base) and is_text and isinstance(base.options.get("tokens", 0), int)):
        raise corrupt(label, "its words or their options are missing")
    if settings.max_vocab is not None and settings.max_vocab < len(base):
        raise UsageError(
            f"{label}: --extend keeps all its {counted(len(base), 'word')}, which is more than "
            f"--max-vocab {settings.max_vocab}. Raise --max-vocab."
        )
    note(f"extending {label}, with its --tokenizer {base.tokenizer}")
    return base


class Extension:
    """Make it before the tally is ranked, then call `new_words` and `finish`."""

    def __init__(self, base: Vocabulary, tally: Tally, min_count: int) -> None:
        self.base, self._added = base, np.zeros(len(base), np.int64)
        # The old words get a head start, so that ranking keeps them however rare they now are.
        self._head_start = max(min_count, 1)
        packed = WordCounts.of(base.words, np.full(len(base), self._head_start, np.int64))
        for piece in packed.pieces(PIECE_BYTES):
            tally.counter().add(piece)

    def new_words(self, words: RankedWords) -> RankedWords:
        """Takes the old words out, and notes how often the corpus has each."""
        known = self.base.ids
        for piece in words:
            ids = np.array([known.get(word, -1) for word in piece.words()], np.int64)
            self._added[ids[ids >= 0]] = piece.counts[ids >= 0] - self._head_start
        distinct = words.distinct - int((self._added == 0).sum())
        new = words.where(lambda word: word not in known, len(words))
        return dataclasses.replace(new, distinct=distinct)

    def finish(self, new: RankedWords, options: Header) -> tuple[RankedWords, Header]:
        base = self.base
        note(
            f"{counted(options['tokens'], 'token')} of {counted(new.distinct, 'distinct word')}; "
            f"{np.count_nonzero(self._added):,} of the {len(base):,} old words occur; "
            f"added {counted(len(new), 'new word')}"
        )
        tokens = options["tokens"] + base.options.get("tokens", int(base.counts.sum()))
        words = new.after(WordCounts.of(base.words, base.counts + self._added))
        return words, {**options, "tokens": tokens, "extends": base.digest()}
