"""One run of train-ste, from text to a model."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

from jetools.models import Model
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import counted, note
from jetools.senses.passes import SenseFinder
from jetools.senses.uses import Chunk
from jetools.ste.model import KIND, SteModel
from jetools.ste.settings import SKIP_GRAM_FRACTION, SteSettings
from jetools.ste.training.fit import Passages, fit
from jetools.ste.training.seeds import SeedTopic, check_seeds, digest_of, read_seed_topics
from jetools.ste.training.start import start_from_scratch
from jetools.ste.training.trainer import rank_seed
from jetools.ste.training.updating import Update, check_update, heritable_options, update_epochs
from jetools.train.passages import read_passages
from jetools.train.pretrained_points import pretrained_points
from jetools.train.run import Request, Run, start_run
from jetools.train.ste_plan import TrainingPlan
from jetools.train.ste_start import wemap_vectors
from jetools.train.steps import Step, add_origin, add_senses, add_subwords
from jetools.vectors.updating.earlier import Match
from jetools.wemap.model import WemapModel


def train(
    request: Request,
    settings: SteSettings,
    seed_topics: Location | None,
    wemap: WemapModel | None = None,
) -> Model | None:
    """Every rank trains on its share of the passages, and only the leader gets the model.

    A `wemap` model of the same text and vocabulary saves fitting one as the start.
    """
    with start_run(KIND, request, settings.given, [seed_topics]) as run:
        ranks, resources, earlier = run.ranks, run.resources, run.earlier
        settings = run.inherit(
            run.checkpointer.resumed(settings.with_published()), heritable_options
        )
        if earlier:
            settings = settings.inheriting({"warm_fraction": SKIP_GRAM_FRACTION})
            check_update(earlier, settings, seed_topics is not None)
        with run.read_text(request.sources, named=True) as text:
            seeds = () if seed_topics is None else read_seed_topics(seed_topics, text.vocabulary)
            check_seeds(seeds, settings)
            match = earlier.match(text.vocabulary, resources) if earlier else None
            plan = TrainingPlan(text, settings, resources, ranks.size, spare_models=bool(match))
            passages = read_passages(text, settings, plan, resources, ranks)
        config, counts = _resolve(settings, passages, match), passages.counts.word_counts
        update = Update(dataclasses.replace(match, new_counts=counts), config) if match else None
        plan.confirm(update.planned_counts() if update else counts)
        _identify(run, config, passages, seeds)
        rows = functools.partial(wemap_vectors, passages, config, wemap, resources, ranks)
        points_of, words = None, passages.vocabulary.words
        if earlier and (prior := earlier.table.pretrained):
            points_of = functools.partial(pretrained_points, prior, words, config.seed, resources)
        start = start_from_scratch(
            config,
            rank_seed(config.seed, ranks.rank),
            plan.threads,
            rows if config.starts_from_wemap and not update else None,
            passages.vocabulary.token_counts,
            seeds,
            points_of,
        )
        start = update.start(start) if update else start
        fitted = fit(passages, config, start, plan, ranks, run.checkpointer)
        model = run.finish(fitted, _steps(run, config, passages, update, plan))
        note(f"trained {counted(len(counts), 'word')}; last loss {fitted.losses[-1]:.4f}")
    return model


def _resolve(settings: SteSettings, passages: Passages, match: Match | None) -> SteSettings:
    """Settles the options that follow from the size of the text."""
    epochs = settings.epochs or (update_epochs(match, settings, passages.tokens) if match else None)
    config = dataclasses.replace(settings, epochs=epochs, split_docs=passages.longest)
    config = config.resolved(passages.tokens, passages.counts.documents)
    serial = ", on one thread for --deterministic" if config.deterministic else ""
    note(f"training {counted(config.epochs or 1, 'epoch')} on {passages.tokens:,} words{serial}")
    return config


def _identify(
    run: Run, config: SteSettings, passages: Passages, seeds: Sequence[SeedTopic]
) -> None:
    """Tells the checkpointer what a checkpoint must share with this run to be resumed."""
    data = {
        "vocabulary": passages.vocabulary.digest(),
        "corpus": run.ranks.gather(passages.store.digest),
        "number of ranks": run.ranks.size,
        **({"seed topics": digest_of(seeds)} if seeds else {}),
        **({"earlier model": run.earlier.digest} if run.earlier else {}),
    }
    run.checkpointer.identify(dataclasses.asdict(config), data)


def _steps(
    run: Run, config: SteSettings, passages: Passages, update: Update | None, plan: TrainingPlan
) -> dict[str, Step[SteModel]]:
    """All ranks find the senses together. The leader takes the later steps alone."""
    evidence = update.evidence if update else None

    def chunks() -> Iterator[Chunk]:
        store = passages.store
        for numbers in store.chunks():
            topics = store.mixtures.topics[numbers, 0]
            yield Chunk(store.spans(numbers), numbers, store.stretches(numbers), topics)

    def senses(model: SteModel) -> SteModel:
        text = chunks, passages.counts.word_counts, config.topics, config.seed
        memory = plan.sample_bytes(len(model.vectors.index))
        finder = SenseFinder(*text, memory, plan.threads, run.ranks)
        return add_senses(model, finder, update.senses() if update else None)

    def subwords(model: SteModel) -> SteModel | None:
        return add_subwords(model, evidence, plan.subword_threads(len(model.vectors.index)))

    steps: dict[str, Step[SteModel]] = {}
    if passages.vocabulary.tokenization.phrases:
        # `SteModel.word_vectors` blends phrases into their words when it averages the topics.
        steps["phrases"] = lambda model: model
    if config.senses:
        steps["senses"] = senses
    if config.subwords and run.ranks.leads:
        steps["subwords"] = subwords
    if update and run.ranks.leads:
        steps["origin"] = lambda model: add_origin(model, update.match, evidence)
    return steps
