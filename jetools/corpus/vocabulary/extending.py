"""`vocab --extend`: adds a corpus's counts and words to a vocabulary, whose ids stay."""

import dataclasses

import numpy as np

from jetools.corpus.settings import VocabSettings
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.vocabulary.files import check_tokenizer
from jetools.corpus.vocabulary.filters import left_out
from jetools.corpus.vocabulary.tally import PIECE_BYTES, RankedWords, Tally
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Header, corrupt
from jetools.runtime.errors import UsageError
from jetools.runtime.messages import counted, note


@dataclasses.dataclass(frozen=True)
class Base:
    """The vocabulary to extend, from the file that messages call `label`.

    If it `is_foreign`, it is of another tool's vectors, and its counts and tokenizer are guesses.
    """

    vocabulary: Vocabulary
    label: str
    is_foreign: bool = False

    def check(self, settings: VocabSettings) -> None:
        """Refuses a damaged vocabulary, and settings under which its words could not stay."""
        old, label = self.vocabulary, self.label
        lists = [old.options.get(key, []) for key in ("stopwords", "widespread", "drop")]
        is_text = all(
            isinstance(one, list) and all(isinstance(w, str) for w in one) for one in lists
        )
        if not (len(old) and is_text and isinstance(old.options.get("tokens", 0), int)):
            raise corrupt(label, "its words or their options are missing")
        if settings.max_vocab is not None and settings.max_vocab < len(old):
            raise UsageError(
                f"{label}: all its {counted(len(old), 'word')} are kept, which is more than "
                f"--max-vocab {settings.max_vocab}. Raise --max-vocab."
            )
        if not self.is_foreign:
            check_tokenizer(old, settings.tokenizer, label)
        rules = "" if self.is_foreign else f", with its --tokenizer {old.tokenizer}"
        note(f"extending {label}{rules}")


def with_old_words(given: Vocabulary, old: Vocabulary) -> Vocabulary:
    """`given`, followed by the words of `old` that it lacks, with counts of 0.

    Its filters hold for them too, and the rarest are left out if its --max-vocab is reached.
    """
    options = given.options
    is_left_out = left_out(options)
    ranked = (old.words[word] for word in old.by_frequency.tolist())
    added = [word for word in ranked if word not in given.ids and not is_left_out(word)]
    if isinstance(most := options.get("max_vocab"), int):
        added = added[: max(most - len(given), 0)]
    counts = np.pad(given.counts, (0, len(added)))
    return dataclasses.replace(given, words=given.words + added, counts=counts)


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
