"""One training run: plan the memory, read the corpus, choose the start, and train."""

import dataclasses

from jetools.checkpoint import Checkpointer, resumed_settings
from jetools.corpus.batches import Corpus, read_token_batches
from jetools.corpus.settings import TextOptions
from jetools.corpus.vocabulary.vocabulary import Vocabulary
from jetools.runtime.errors import JetoolsError
from jetools.runtime.memory import format_size
from jetools.runtime.messages import counted, note
from jetools.runtime.mpi import Ranks
from jetools.runtime.options import option_name
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.ste.model import KIND, SteModel
from jetools.ste.settings import SteSettings
from jetools.ste.training.footprint import TrainingPlan
from jetools.ste.training.parts import Splitter
from jetools.ste.training.start import Start, start_from_scratch
from jetools.ste.training.state import TrainingState
from jetools.ste.training.summaries import CorpusCounts, Summarizer
from jetools.ste.training.token_store import TokenStore
from jetools.ste.training.trainer import Trainer, rank_seed
from jetools.vectors.subwords.prior import fit_prior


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
) -> SteModel:
    """Every rank makes this call, trains on its share of the documents, and gets the model.

    With no `start`, the run begins from random vectors, and its topics as --init says. Only
    the leader's model has subwords.
    """
    settings = resumed_settings(settings, checkpointing)
    plan = TrainingPlan(vocabulary, settings, resources, team.size)
    splitter = Splitter(settings, len(vocabulary), plan.table_bytes, resources, team)
    text = dataclasses.replace(text, shard=splitter.shard or text.shard)
    reading = dataclasses.replace(resources, threads=plan.threads)
    batches = read_token_batches(
        sources, vocabulary, text, reading, names=True, keep_unknown=True, mark_breaks=True
    )
    documents = TokenStore(splitter.parts(batches), settings.topics, plan.store_bytes, resources)
    _check_enough_text(documents, settings, vocabulary_name, team)
    tokens = sum(team.gather(documents.tokens))
    settings = settings.resolved(tokens)
    note(f"training {counted(settings.epochs or 1, 'epoch')} on {tokens:,} words")
    if settings.deterministic and plan.threads > 1:
        note("--deterministic: the updates run on one thread")
    identity = {
        **{option_name(name): value for name, value in dataclasses.asdict(settings).items()},
        "vocabulary": vocabulary.digest(),
        "corpus": team.gather(documents.digest),
        "number of ranks": team.size,
    }
    counts = CorpusCounts.of(
        documents, splitter.corpus_documents(), len(vocabulary), plan.threads, team
    )
    plan.confirm(counts.word_counts)

    summarizer = Summarizer(documents, counts, settings, plan.threads, plan.table_bytes, team)
    state = TrainingState(documents, len(vocabulary), settings, team)
    start = start or start_from_scratch(settings, rank_seed(settings.seed, team.rank), plan.threads)
    trainer = Trainer(vocabulary, documents, summarizer, state, start, settings, plan.threads, team)
    model = trainer.run(Checkpointer(checkpointing, KIND, identity))
    if settings.subwords and team.leads:
        rows = model.word_vectors("word")
        prior = fit_prior(vocabulary, rows.__getitem__, settings.dim, plan.subword_threads)
        model = dataclasses.replace(model, subwords=prior)
    if team.size > 1:
        sent = sum(team.gather(team.bytes_sent))
        note(f"{team.size} ranks exchanged {format_size(sent)} in all")
    return model


def _check_enough_text(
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
