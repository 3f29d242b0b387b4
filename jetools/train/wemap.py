"""One run of train-wemap, from text or records to a model."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator

from jetools.checkpoint import Checkpointer
from jetools.cooccur.settings import CooccurSettings
from jetools.cooccur.sources import CountedRecords, RecordSource
from jetools.cooccur.stream import RecordReader, RecordsHeader, no_records
from jetools.corpus.batches import TrainingText
from jetools.corpus.reading.sources import is_location
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.formats.container import is_container
from jetools.formats.records import looks_like_glove_records
from jetools.models import Model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.inputs import Input, peek_input
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.mpi import Ranks
from jetools.runtime.options import option_name
from jetools.runtime.planner import Needs, threads_that_fit
from jetools.runtime.resources import Resources
from jetools.runtime.settings import Checkpointing
from jetools.train.run import Request, Run, start_run
from jetools.train.steps import Step, add_origin, add_subwords
from jetools.train.wemap_senses import sense_step, text_for_senses, with_senses
from jetools.vectors.subwords.prior import prior_needs
from jetools.vectors.whitening import whitening_bytes
from jetools.wemap.finishing import blend_phrases, whiten
from jetools.wemap.model import KIND, WemapModel
from jetools.wemap.settings import Configuration, WemapSettings
from jetools.wemap.training.fit import Fit, Fitted, configure, training_needs
from jetools.wemap.training.knowledge import STRENGTHS, Knowledge, LexiconFiles, check_lexicons
from jetools.wemap.training.relations import relation_bytes
from jetools.wemap.training.updating import heritable_options

# Bytes per word for the tables by word, and for the vocabulary while it is written.
_WORD_BYTES = 200
# For the pieces of a model or a checkpoint that are being read or written.
_FILE_BYTES = 8 << 20


def train(
    request: Request,
    settings: WemapSettings,
    counting: CooccurSettings,
    lexicons: LexiconFiles,
    is_text: bool = False,
) -> Model | None:
    """Only the leader gets the model. Unless `is_text`, the first source shows what it holds."""
    with start_run(KIND, request, settings.given, [*lexicons.values()]) as run:
        check_lexicons(settings, run.earlier, lexicons)
        with contextlib.ExitStack() as opened:
            records = opened.enter_context(_open_records(run, counting, is_text))
            vocabulary = records.header.vocabulary
            acts = any(path and getattr(settings, STRENGTHS[n]) for n, path in lexicons.items())
            config = _resolve(run, settings, records.header, acts)
            knowledge = Knowledge.gather(vocabulary, run.earlier, lexicons, config, run.resources)
            subwords = prior_needs(vocabulary, config.dim) if config.subwords else Needs("nothing")
            text = text_for_senses(records, run.request) if config.senses else None
            largest = subwords if text is None else with_senses(subwords, text, config, run)
            needs = _needs(len(vocabulary), config, knowledge, largest, run.ranks)
            fit = Fit(records, config, knowledge, needs, run.resources, run.ranks)
            fitted, threads = fit.run(run.checkpointer), fit.plan.threads
            # The subwords' threads have the memory that the records took.
            subword_threads = threads_that_fit(fit.plan.buffers, subwords.per_thread, threads)
            senses = None if text is None else sense_step(text, config, fitted, fit.plan, run)
            del fit
            if text is None:
                opened.close()  # The stored text is freed, as no step reads it again.
            steps = _steps(config, fitted, knowledge, threads, subword_threads, senses)
            model = run.finish(fitted.model, steps)
    if fitted.model is not None:
        losses = fitted.model.losses
        note(
            f"trained {counted(len(vocabulary), 'word')} on {counted(fitted.records, 'record')} "
            f"for {counted(len(losses), 'epoch')}; last loss {losses[-1]:.4f}"
        )
    return model


def fit_vectors(
    text: TrainingText,
    settings: WemapSettings,
    counting: CooccurSettings,
    resources: Resources,
    ranks: Ranks,
) -> WemapModel | None:
    """The unfinished model of `text`, as a start for another trainer. Only the leader gets it.

    It is fitted as `settings` and `counting` say, within `resources`, by all `ranks` together.
    It is not whitened and has no subwords, and no checkpoint is kept.
    """
    records = CountedRecords(text, counting, resources)
    config, knowledge = configure(settings, records.header, ranks), Knowledge()
    needs = _needs(len(text.vocabulary), config, knowledge, Needs("nothing"), ranks)
    fit = Fit(records, config, knowledge, needs, resources, ranks)
    return fit.run(Checkpointer(Checkpointing(), KIND)).model


@contextlib.contextmanager
def _open_records(run: Run, counting: CooccurSettings, is_text: bool) -> Iterator[RecordSource]:
    """Records from a file, or counted in text as the earlier model's were."""
    sources, trained = run.request.sources, run.earlier and run.earlier.trained
    old = trained.counting if isinstance(trained, WemapModel) else {}
    with contextlib.ExitStack() as stack:
        if (
            not is_text
            and sources
            and is_location(first := sources[0])
            and not os.path.isdir(first)
        ):
            source, location = stack.enter_context(peek_input(first))
            sources = [location, *sources[1:]]
            if is_container(source) or looks_like_glove_records(source.head):
                reader = _read_records(source, run, counting)
                for name, value in reader.header.options.items():
                    if old.get(name, value) != value:
                        flag = option_name(name)
                        warn(
                            f"{reader.label} has {flag} {value}; the earlier model had {old[name]}"
                        )
                yield reader
                return
        text = stack.enter_context(run.read_text(sources))
        records = CountedRecords(text, counting.inheriting(old), run.resources)
        records.after_reading = stack.close
        yield records


def _read_records(source: Input, run: Run, counting: CooccurSettings) -> RecordReader:
    request = run.request
    if request.sources[1:]:
        raise UsageError("this takes one file of records; `jetools merge` sums several.")
    words = dict(request.words.given)
    tokenizer = words.pop("tokenizer", "auto")
    if unused := [*counting.given, *request.text.given, *words]:
        raise UsageError(
            f"{source.label}: the records are already counted, so {option_name(unused[0])} cannot "
            "act. Leave it out, or train on the text."
        )
    vocabulary = None
    if request.vocab is not None:
        rules = None if tokenizer == "auto" else tokenizer
        vocabulary = load_vocabulary(request.vocab, rules, run.resources)
    reader = RecordReader(source, vocabulary, run.resources)
    if not len(reader.header.vocabulary):
        raise no_records(reader.label)
    if reader.header.shard is not None and reader.header.shard[1] > 1:
        warn(f"{reader.label} has one shard's records; `jetools merge` sums all the shards")
    return reader


def _resolve(
    run: Run, given: WemapSettings, header: RecordsHeader, has_lexicon: bool
) -> Configuration:
    settings = run.checkpointer.resumed(given)
    # Tied sides would fit (i, j) and (j, i) alike, and so lose what asymmetric counts say.
    asymmetric = header.options.get("symmetric") is False
    if (
        asymmetric
        and given.optimizer != "als"
        and settings.tying is None
        and settings.resolved().tying
    ):
        note("the records are asymmetric, so the two sides are not tied (--tying 0)")
        settings = settings.inheriting({"tying": 0.0})
    settings = run.inherit(settings, heritable_options)
    return configure(settings, header, run.ranks, has_lexicon or run.earlier is not None)


def _needs(
    words: int, config: Configuration, knowledge: Knowledge, subwords: Needs, ranks: Ranks
) -> Needs:
    """For the fit, and on the leader for the finishing steps, of which one needs `subwords`."""
    dim, table = config.dim, 4 * words * config.dim
    training = training_needs(words, config, bool(knowledge), ranks)
    # An update sums the two sides, to measure how far the vectors have moved. The solver's rows
    # may have to be copied into the order of the ids.
    copy = table if knowledge.match or config.optimizer == "als" else 0
    finishing = max(subwords.fixed + subwords.per_thread, whitening_bytes(dim), copy)
    finishing += table if config.optimizer == "als" else 2 * table
    fixed = max(training.fixed, finishing * ranks.leads) + _WORD_BYTES * words + _FILE_BYTES
    fixed += relation_bytes(words, dim) if knowledge.relations else 0
    what = f"a model of {counted(words, 'word')} and --dim {dim}"
    return dataclasses.replace(training, what=what, fixed=fixed)


def _steps(
    config: Configuration,
    fitted: Fitted,
    knowledge: Knowledge,
    threads: int,
    subword_threads: int,
    senses: Step[WemapModel] | None,
) -> dict[str, Step[WemapModel]]:
    update = fitted.update
    evidence = update.match.evidence(config.anchor) if update else None
    settle = knowledge.relations.settle if knowledge.relations else None
    steps: dict[str, Step[WemapModel]] = {
        "phrases": blend_phrases,
        "whitening": lambda model: whiten(model, update.whitening if update else None, threads),
    }
    if config.subwords:
        steps["subwords"] = lambda model: add_subwords(model, evidence, subword_threads, settle)
    if senses:
        steps["senses"] = senses
    if update:
        steps["origin"] = lambda model: add_origin(model, update.match, evidence)
    return steps
