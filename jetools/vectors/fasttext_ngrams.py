"""Hashed n-grams with which fastText approximates a table's guesses for unseen words."""

import dataclasses

import numpy as np

from jetools.formats.fasttext import HashedNgrams
from jetools.runtime.messages import note
from jetools.runtime.planner import plan_memory
from jetools.runtime.resources import Resources
from jetools.vectors.table import WordVectors

# fastText's usual lengths of n-grams, and its usual number of buckets for them.
_SHORTEST, _LONGEST, _MAX_BUCKETS = 3, 6, 2_000_000
# English has about five distinct n-grams for each word, so most get a bucket of their own.
_BUCKETS_PER_WORD = 16
# The n-grams of words that are not exported serve guesses too, but may share more.
_LEAST_BUCKETS_PER_WORD = 4
# Enough words for a steady median of their lengths.
_SAMPLED_WORDS = 1000


def hashed_ngrams(table: WordVectors, exported_words: int, resources: Resources) -> HashedNgrams:
    """N-grams for an export of `exported_words` of `table`'s words, fitted within `resources`.

    A table that came from fastText keeps its own, and a table of ids gets none.
    """
    if isinstance(table.guesser, HashedNgrams) and table.spelling_informs:
        return table.guesser
    wanted = max(_BUCKETS_PER_WORD * exported_words, _LEAST_BUCKETS_PER_WORD * len(table))
    buckets = min(wanted, _MAX_BUCKETS)
    needed = 4 * table.dim * (buckets + len(table))
    if fitting := table.guess_bytes():  # One refusal names the size for both steps.
        plan_memory(resources, dataclasses.replace(table.guesser_needs(), fixed=fitting + needed))
    table.prepare_guesses(resources)
    if (subwords := table.subwords) is None:
        note("spelling says nothing about these words' use, so the export has no n-grams")
        return HashedNgrams(np.zeros((0, table.dim), np.float32), 0, 0)
    needs = dataclasses.replace(table.guesser_needs(), fixed=needed)
    rows = subwords.bucket_rows(buckets, plan_memory(resources, needs).threads)
    ngrams = HashedNgrams(rows, _SHORTEST, _LONGEST)
    # An unseen word has n-grams that no word trained, which shorten the mean. Scale the rows so
    # that words with a letter missing come out as long as our guesses.
    sample = table.words[:: 1 + len(table) // _SAMPLED_WORDS]
    misspelt = [word[: len(word) // 2] + word[len(word) // 2 + 1 :] for word in sample]
    ours, theirs = (np.linalg.norm(g.guess(misspelt), axis=1) for g in (subwords, ngrams))
    if (both := (ours > 0) & (theirs > 0)).any():
        rows *= np.median(ours[both] / theirs[both])
    return ngrams
