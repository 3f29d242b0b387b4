"""One training run: plan the memory, read the corpus, choose the start, and train."""

import dataclasses
from collections.abc import Iterator, Sequence

from jetools.checkpoint import Checkpointer, resumed_settings
from jetools.corpus.batches import Corpus, read_token_batches
from jetools.corpus.settings import TextOptions
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.errors import JetoolsError, UsageError
from jetools.runtime.memory import format_size, release_freed_memory
from jetools.runtime.messages import counted, note
from jetools.runtime.mpi import Ranks
from jetools.runtime.options import option_name
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.senses.passes import SenseFinder
from jetools.ste.model import KIND, SteModel
from jetools.ste.settings import SteSettings
from jetools.ste.training.parts import Parts, Splitter
from jetools.ste.training.seeds import SeedTopic, check_seeds, digest_of
from jetools.ste.training.start import Start, start_from_scratch
from jetools.ste.training.state import TrainingState
from jetools.ste.training.summaries import CorpusCounts, Summarizer
from jetools.ste.training.token_store import TokenStore
from jetools.ste.training.trainer import Trainer, rank_seed
from jetools.ste.training.updating import Update, update_epochs, with_topics
from jetools.train.ste_plan import TrainingPlan, without_last_steps
from jetools.vectors.subwords.prior import fit_prior
from jetools.vectors.updating.earlier import Match
from jetools.vectors.updating.movement import report_movement


def train_on_text(
    sources: Corpus,
    vocabulary: Vocabulary,
    vocabulary_name: str,
    settings: SteSettings,
    text: TextOptions,
    resources: Resources,
    checkpointing: Checkpointing,
    team: Ranks,
    start: Start | None = None,
    seeds: Sequence[SeedTopic] = (),
    match: Match | None = None,
) -> SteModel:
    """Every rank makes this call, trains on its share of the documents, and gets the model.

    With no `start`, the run begins from random vectors, and its topics as --init and `seeds` say.
    `match` has an earlier model to go on from. Only the leader's model is finished.
    """
    settings = resumed_settings(settings, checkpointing)
    check_seeds(seeds, settings)
    keeps_topics = match is not None and with_topics(match.earlier, settings) is not None
    if seeds and keeps_topics:
        raise UsageError("an update keeps its topics. Drop --seed-topics, or add --fresh-topics.")
    plan = TrainingPlan(vocabulary, settings, resources, team.size, spare_models=match is not None)
    lean = without_last_steps(settings) if any(team.gather(plan.lean)) else None
    splitter = Splitter(settings, len(vocabulary), plan.table_bytes, resources, team)
    parts = read_parts(sources, vocabulary, splitter, text, resources, plan.threads)
    documents = TokenStore(parts, settings.topics, plan.store_bytes, resources)
    check_enough_text(documents, settings, vocabulary_name, team)
    tokens = sum(team.gather(documents.tokens))
    epochs = settings.epochs or (update_epochs(match, settings, tokens) if match else None)
    settings = dataclasses.replace(settings, epochs=epochs, split_docs=splitter.passage_tokens)
    settings = settings.resolved(tokens)
    note(f"training {counted(settings.epochs or 1, 'epoch')} on {tokens:,} words")
    if settings.deterministic and plan.threads > 1:
        note("--deterministic: the updates run on one thread")
    identity = {
        **{option_name(name): value for name, value in dataclasses.asdict(settings).items()},
        "vocabulary": vocabulary.digest(),
        "corpus": team.gather(documents.digest),
        "number of ranks": team.size,
        **({"seed topics": digest_of(seeds)} if seeds else {}),
        **({"earlier model": match.earlier.digest} if match else {}),
    }
    counts = CorpusCounts.of(
        documents, splitter.corpus_documents(), len(vocabulary), plan.threads, team
    )
    plan.confirm(
        counts.word_counts + (match.old_evidence.astype(int) if match and keeps_topics else 0)
    )

    seed = rank_seed(settings.seed, team.rank)
    start, update = start or start_from_scratch(settings, seed, plan.threads, seeds), None
    if match is not None:
        update = Update(dataclasses.replace(match, new_counts=counts.word_counts), settings)
        start = update.start(start)
    past = update.past if update else None
    summarizer = Summarizer(documents, counts, settings, plan.threads, plan.table_bytes, team, past)
    state = TrainingState(documents, len(vocabulary), settings, team)
    trainer = Trainer(vocabulary, documents, summarizer, state, start, settings, plan.threads, team)
    model = trainer.run(Checkpointer(checkpointing, KIND, identity))
    if lean is not None:
        settings = dataclasses.replace(settings, subwords=lean.subwords, senses=lean.senses)
        model = dataclasses.replace(model, settings=settings)
    offsets = len(model.vectors.index)
    if settings.senses:
        release_freed_memory()
        finder = SenseFinder(
            model, documents, counts.word_counts, plan.sample_bytes(offsets), plan.threads, team
        )
        model = dataclasses.replace(
            model, inventory=finder.find(update.senses() if update else None)
        )
    if team.leads:
        release_freed_memory()
        model = _finished(model, update, plan.subword_threads(offsets))
    if team.size > 1:
        sent = sum(team.gather(team.bytes_sent))
        note(f"{team.size} ranks exchanged {format_size(sent)} in all")
    return model


def read_parts(
    sources: Corpus,
    vocabulary: Vocabulary,
    splitter: Splitter,
    text: TextOptions,
    resources: Resources,
    threads: int,
) -> Iterator[Parts]:
    text = dataclasses.replace(text, shard=splitter.shard or text.shard)
    reading = dataclasses.replace(resources, threads=threads)
    batches = read_token_batches(
        sources, vocabulary, text, reading, names=True, keep_unknown=True, mark_breaks=True
    )
    return splitter.parts(batches)


def _finished(model: SteModel, update: Update | None, threads: int) -> SteModel:
    """With its subwords, and what an update records."""
    settings, evidence = model.settings, update.evidence if update else None
    if settings.subwords:
        rows = model.word_vectors()
        prior = fit_prior(model.vocabulary, rows.__getitem__, settings.dim, threads, evidence)
        model = dataclasses.replace(model, subwords=prior)
    if update is None:
        return model
    movement = report_movement(update.match, model.word_vectors())
    origin = {**update.match.earlier.origin(), **movement.header()}
    return dataclasses.replace(model, evidence=evidence, origin=origin)


def check_enough_text(
    documents: TokenStore, settings: SteSettings, vocabulary_name: str, team: Ranks
) -> None:
    shares = team.gather(documents.tokens)
    if min(shares) < 2 * settings.topics <= max(shares):
        raise JetoolsError(
            f"the corpus has too few documents to give each of {team.size} ranks a share. Split "
            "them with --split-docs N and --share-out passages, or start fewer ranks."
        )
    if documents.tokens < 2 * settings.topics or documents.tokens == len(documents):
        raise JetoolsError(
            f"{vocabulary_name}: the corpus has {counted(documents.tokens, 'word')} of this "
            f"vocabulary in {counted(len(documents), 'document')}, too few to train "
            f"{counted(settings.topics, 'topic')} on. Check that the two belong together, and "
            "see --documents."
        )
