"""The `phrases` stage: plans its memory, counts words and then runs of them, and ranks those."""

from collections.abc import Iterator

import numpy as np

from jetools.corpus.phrases.candidates import PhraseWords, choose_words, given_stop_list
from jetools.corpus.phrases.ngrams import (
    TOKENS_PER_COUNTER,
    Ngrams,
    count_ngrams,
    longest_counted,
)
from jetools.corpus.phrases.ranking import Phrase, rank_phrases, ranking_bytes
from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.reading.sources import Corpus
from jetools.corpus.settings import MAX_WORDS, PhraseSettings, TextOptions
from jetools.corpus.tokens.choosing import choose_tokenizer
from jetools.corpus.tokens.store import TokenizedCorpus
from jetools.corpus.tokens.word_counts import WordCounts
from jetools.corpus.tokens.word_table import IdTable
from jetools.corpus.vocabulary.counting import SMALLEST_BUDGET, count_tokens, word_tally
from jetools.corpus.vocabulary.tally import Tally
from jetools.runtime.errors import JetoolsError
from jetools.runtime.memory import MIB
from jetools.runtime.messages import counted
from jetools.runtime.planner import Needs, plan_memory
from jetools.runtime.resources import Resources

# For each word that may be in a phrase: a Python string, and its place in a few lists.
_WORD_BYTES = 160
# What a thread holds in the later passes: blocks as text and as ids, and a list of n-grams.
_THREAD_BYTES = 8 * MIB
# Each thread's table comes to hold most of the n-grams. With more, making and summing the tables
# costs more than the counting, which is a small part of the work.
_MOST_TABLES = 8


def find_phrases(
    corpus: Corpus, settings: PhraseSettings, text: TextOptions, resources: Resources
) -> Iterator[Phrase]:
    """Best first. The corpus is read once; later passes read its stored tokens."""
    longest = longest_counted(settings)
    with TokenizedCorpus(resources) as tokens:
        words = _count_words(Blocks(corpus, text, resources), settings, resources, tokens)
        needs = Needs(
            f"finding phrases among {counted(len(words.words), 'word')}",
            fixed=IdTable.memory(len(words.words)) + tokens.room,
            per_thread=_THREAD_BYTES + SMALLEST_BUDGET,
            buffers=SMALLEST_BUDGET,
        )
        plan = plan_memory(resources, needs)
        counters = min(words.tokens // TOKENS_PER_COUNTER + 1, plan.buffers // 2)
        budget = plan.buffers - counters + plan.threads * SMALLEST_BUDGET
        with Tally(budget, min(plan.threads, _MOST_TABLES), resources) as tally:
            found = count_ngrams(tokens, words, settings, counters, plan.threads, tally)
            needed = ranking_bytes(len(found), longest)
            _check_room(resources, needed, counted(len(found), "candidate"), settings)
            ngrams = Ngrams.unpack(found, longest)
    return rank_phrases(ngrams, words, settings, plan.threads)


def _count_words(
    blocks: Blocks, settings: PhraseSettings, resources: Resources, spilled: TokenizedCorpus
) -> PhraseWords:
    tokenizer = choose_tokenizer(settings.tokenizer, blocks)
    stop_list = given_stop_list(settings, tokenizer)
    tokenizer = stop_list.applied_to(tokenizer)
    with word_tally(blocks, resources, spilled) as tally:
        if not (tokens := count_tokens(blocks, tokenizer, tally, spilled)):
            raise JetoolsError(
                f"{blocks.label}: there are no words in it. Check the path and the options."
            )
        found = tally.ranked(settings.min_count, MAX_WORDS, WordCounts.empty(0, 0))
        needed = sum(_WORD_BYTES * len(piece) + 4 * len(piece.data) for piece in found)
        _check_room(resources, needed, counted(len(found), "word"), settings)
        words = [word for piece in found for word in piece.words()]
        counts = np.concatenate([np.empty(0, np.int64), *(piece.counts for piece in found)])
    return choose_words(words, counts, tokens, stop_list, settings)


def _check_room(resources: Resources, needed: int, held: str, settings: PhraseSettings) -> None:
    resources.spare_memory(needed, f"holding the {held} at --min-count {settings.min_count}")
