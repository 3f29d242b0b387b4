"""Words to leave out by list, by kind (--drop) or by spread (--max-doc-share)."""

import itertools
import re
from collections.abc import Callable, Collection

import numpy as np

from jetools.corpus.settings import VocabSettings
from jetools.corpus.tokens.store import TokenizedCorpus
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.stopwords import DIGEST, MAX_STOPWORD_BYTES, StopList, digest
from jetools.corpus.vocabulary.tally import RankedWords
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.formats.container import Header
from jetools.runtime.arrays import Counts
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.messages import counted, warn

# What a token of each kind starts with, or is.
_KINDS = {
    "numbers": r"(?=\D*\d)[\d\W_]+\Z",
    "urls": r"(?i:[a-z][a-z0-9]*://|www\.|[\w.+-]+@[\w-]+\.\w)",
    "emoji": "[\u231a-\u2bff\u3030\u303d\U0001f000-\U0001fffd]|.\ufe0f?\u20e3",
}


def filter_options(
    settings: VocabSettings, stop_list: StopList, tokenizer: Tokenizer, base: Vocabulary | None
) -> Header:
    """The filters as a vocabulary records them. Those of `base` go on, and its words all stay."""
    earlier = base.options if base else {}
    if "urls" in settings.drop and tokenizer.rules == "words":
        raise UsageError(
            "--tokenizer words cuts URLs into pieces, so --drop cannot tell them from words. "
            "Use --tokenizer unicode."
        )
    stopwords = stop_list.words
    if base and (fixed := stopwords.intersection(base.words)):
        warn(f"{counted(len(fixed), 'stop word')} will stay, as --extend keeps every old word.")
        stopwords -= fixed
    recorded = set(map(stop_list.recorded, stopwords))
    optional = {
        "drop": sorted({*earlier.get("drop", ()), *settings.drop}),
        "widespread": earlier.get("widespread"),
    }
    return {
        "stopwords": sorted(recorded.union(earlier.get("stopwords", ()))),
        **{key: value for key, value in optional.items() if value},
    }


def left_out(options: Header) -> Callable[[str], bool]:
    """A test for the words that a vocabulary with these `options` left out on purpose."""

    def recorded(key: str) -> set[str]:
        return set(map(str, values)) if isinstance(values := options.get(key), list) else set()

    listed, is_dropped = (
        recorded("stopwords") | recorded("widespread"),
        dropped_by(recorded("drop")),
    )
    has_digests = any(word.startswith(DIGEST) for word in listed)
    return lambda word: (
        word in listed or bool(is_dropped(word)) or (has_digests and digest(word) in listed)
    )


def dropped_by(kinds: Collection[str]) -> Callable[[str], object]:
    """A test for the tokens that --drop leaves out."""
    return re.compile("|".join(_KINDS[kind] for kind in _KINDS if kind in kinds) or "(?!)").match


def widespread_words(
    words: RankedWords, text: TokenizedCorpus, tokenizer: Tokenizer, share: float, threads: int
) -> list[str]:
    """The words that are in more than `share` of the documents, most frequent first."""
    documents = text.documents
    most = share * documents * (1 + 1e-12)  # so that 0.29 of 100 documents is 29, not less
    if most < 1:
        raise JetoolsError(
            f"with {counted(documents, 'document')}, every word is in more than --max-doc-share "
            f"{share:g} of them. Raise it, or check --documents."
        )
    # A word is in no more documents than it has uses, which leaves few to look at.
    pieces = itertools.takewhile(lambda piece: piece.counts[0] > most, words)
    frequent = [word for piece in pieces for word in piece.where(piece.counts > most).words()]
    spread = _document_frequencies(frequent, text, tokenizer, threads)
    found = list(itertools.compress(frequent, (spread > most).tolist()))
    if sum(len(word.encode()) + 2 for word in found) > MAX_STOPWORD_BYTES:
        raise JetoolsError(
            f"--max-doc-share {share:g} would leave out {counted(len(found), 'word')}, which is "
            "more than a vocabulary can record. Raise it."
        )
    return found


def _document_frequencies(
    words: list[str], text: TokenizedCorpus, tokenizer: Tokenizer, threads: int
) -> Counts:
    table, size = IdTable(words), max(len(words), 1)

    def distinct(block: bytes) -> tuple[Counts, Counts, int]:
        """Each word of each of the block's documents once, and how many documents end in it."""
        ids, ends = table.encode(tokenizer.phrases.join(block))
        lengths = np.diff(ends, prepend=0, append=len(ids))
        keys = np.sort(np.repeat(np.arange(len(lengths)), lengths) * size + ids)
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return keys // size, keys % size, len(ends)

    frequencies = np.zeros(size, np.int64)
    # The last document that had each word, as a document may go on in the next block.
    last, first = np.full(size, -1), 0
    for documents, ids, ended in text.map_blocks(distinct, threads, "finding common words"):
        np.add.at(frequencies, ids[last[ids] != first + documents], 1)
        first += ended
        last[ids[documents == ended]] = first
    return frequencies[: len(words)]
