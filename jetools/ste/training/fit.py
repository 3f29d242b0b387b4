"""Fits STE's parameters to a store of passages."""

import dataclasses
from typing import Protocol

from jetools.checkpoint import Checkpointer
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.mpi import Ranks
from jetools.ste.model import SteModel
from jetools.ste.settings import SteSettings
from jetools.ste.training.start import Start
from jetools.ste.training.state import TrainingState
from jetools.ste.training.summaries import CorpusCounts, Summarizer
from jetools.ste.training.token_store import TokenStore
from jetools.ste.training.trainer import Trainer


@dataclasses.dataclass(frozen=True)
class Passages:
    """The `store` is this rank's; `counts` and `tokens` are of all ranks together.

    `longest` is the length at which documents were split, if they were.
    """

    vocabulary: Vocabulary
    store: TokenStore
    counts: CorpusCounts
    tokens: int
    longest: int | None


class Budget(Protocol):
    """The threads to train on, and the bytes for the table that counts each word's topics."""

    threads: int
    table_bytes: int


def fit(
    passages: Passages,
    config: SteSettings,
    start: Start,
    budget: Budget,
    team: Ranks,
    checkpointer: Checkpointer,
) -> SteModel:
    """Every rank calls this, and gets the unfinished model. `config` must be resolved."""
    vocabulary, store, threads = passages.vocabulary, passages.store, budget.threads
    summarizer = Summarizer(
        store, passages.counts, config, threads, budget.table_bytes, team, start.past
    )
    state = TrainingState(store, len(vocabulary), config, team)
    trainer = Trainer(vocabulary, store, summarizer, state, start, config, threads, team)
    return trainer.run(checkpointer)
