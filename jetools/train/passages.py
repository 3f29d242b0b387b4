"""Reads text into the store of passages that STE trains on."""

import dataclasses
from collections.abc import Callable, Iterator

from jetools.corpus.batches import TrainingText
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted
from jetools.runtime.mpi import Ranks
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from jetools.ste.training.fit import Passages
from jetools.ste.training.parts import Parts, Splitter
from jetools.ste.training.summaries import CorpusCounts
from jetools.ste.training.token_store import TokenStore
from jetools.train.ste_plan import TrainingPlan


def read_passages(
    text: TrainingText,
    settings: SteSettings,
    plan: TrainingPlan,
    resources: Resources,
    team: Ranks,
    select: Callable[[Iterator[Parts]], Iterator[Parts]] = iter,
) -> Passages:
    """This rank's share of the text. `select` may hold some passages back."""
    words = len(text.vocabulary)
    splitter = Splitter(settings, words, plan.table_bytes, resources, team)
    reading = dataclasses.replace(resources, threads=plan.threads)
    batches = text.batches(reading, keep_unknown=True, mark_breaks=True, shard=splitter.shard)
    store = TokenStore(
        select(splitter.parts(batches)), settings.topics, plan.store_bytes, resources
    )
    _check_enough_text(store, settings, text.vocabulary_label, team)
    counts = CorpusCounts.of(store, splitter.corpus_documents(), words, plan.threads, team)
    tokens = sum(team.gather(store.tokens))
    return Passages(text.vocabulary, store, counts, tokens, splitter.passage_tokens)


def _check_enough_text(
    documents: TokenStore, settings: SteSettings, label: str, team: Ranks
) -> None:
    shares = team.gather(documents.tokens)
    if min(shares) < 2 * settings.topics <= max(shares):
        raise JetoolsError(
            f"the corpus has too few documents to give each of {team.size} ranks a share. Split "
            "them with --split-docs N and --share-out passages, or start fewer ranks."
        )
    if documents.tokens < 2 * settings.topics or documents.tokens == len(documents):
        raise JetoolsError(
            f"{label}: the corpus has {counted(documents.tokens, 'word')} of this "
            f"vocabulary in {counted(len(documents), 'document')}, too few to train "
            f"{counted(settings.topics, 'topic')} on. Check that the two belong together, and "
            "see --documents."
        )
