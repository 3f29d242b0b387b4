"""One run of train-wemap, from text or records to a model."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator

from jetools.cooccur.run import CountedRecords
from jetools.cooccur.settings import CooccurSettings
from jetools.cooccur.stream import RecordReader, RecordsHeader, RecordSource, no_records
from jetools.corpus.reading.sources import is_location
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.formats.container import is_container
from jetools.formats.records import looks_like_glove_records
from jetools.models import Model
from jetools.runtime.errors import UsageError
from jetools.runtime.io.inputs import Input, peek_input
from jetools.runtime.messages import counted, note, warn
from jetools.runtime.options import option_name
from jetools.runtime.planner import Needs, Plan, plan_memory, threads_that_fit
from jetools.train.run import Request, Run, start_run
from jetools.train.steps import Step, add_origin, add_subwords
from jetools.vectors.subwords.prior import prior_needs
from jetools.vectors.whitening import whitening_bytes
from jetools.wemap.finishing import blend_phrases, whiten
from jetools.wemap.model import KIND, WemapModel
from jetools.wemap.settings import Configuration, WemapSettings
from jetools.wemap.training.fit import Fitted, fit, tiling_options, training_needs
from jetools.wemap.training.knowledge import Knowledge, LexiconFiles, check_lexicons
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
        with _open_records(run, counting, is_text) as records:
            vocabulary = records.header.vocabulary
            config = _resolve(run, settings, records.header)
            knowledge = Knowledge.gather(vocabulary, run.earlier, lexicons, config, run.resources)
            plan, subword_threads = _plan(run, config, records, knowledge)
            fitted = fit(
                records, config, knowledge, plan, run.resources, run.ranks, run.checkpointer
            )
        steps = _steps(config, fitted, knowledge, plan.threads, subword_threads)
        model = run.finish(fitted.model, steps)
    if fitted.model is not None:
        losses = fitted.model.losses
        note(
            f"trained {counted(len(vocabulary), 'word')} on {counted(fitted.records, 'record')} "
            f"for {counted(len(losses), 'epoch')}; last loss {losses[-1]:.4f}"
        )
    return model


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
        yield CountedRecords(text, counting.inheriting(old), run.resources)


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


def _resolve(run: Run, given: WemapSettings, header: RecordsHeader) -> Configuration:
    settings = run.checkpointer.resumed(given)
    # Tied sides would fit (i, j) and (j, i) alike, and so lose what asymmetric counts say.
    asymmetric = header.options.get("symmetric") is False
    if asymmetric and settings.tying is None and settings.resolved().tying:
        note("the records are asymmetric, so the two sides are not tied (--tying 0)")
        settings = settings.inheriting({"tying": 0.0})
    settings = run.inherit(settings, heritable_options)
    return Configuration(**vars(settings.resolved()) | tiling_options(header, settings, run.ranks))


def _plan(
    run: Run, config: Configuration, records: RecordSource, knowledge: Knowledge
) -> tuple[Plan, int]:
    """Also returns the threads that can fit the subwords, in the memory that training frees."""
    vocabulary, dim = records.header.vocabulary, config.dim
    words = len(vocabulary)
    training = training_needs(words, config, bool(knowledge), run.ranks)
    subwords = prior_needs(vocabulary, dim) if config.subwords else Needs("no subwords")
    table = 4 * words * dim
    # An update sums the two sides, to measure how far the vectors have moved.
    sums = table if knowledge.match else 0
    finishing = max(subwords.fixed + subwords.per_thread, whitening_bytes(dim), sums)
    # The leader gathers the rows before training's copy is freed, and keeps them to the end.
    rows = table if config.triangle else 2 * table
    fixed = max(training.fixed, finishing) + rows if run.ranks.leads else training.fixed
    fixed += _WORD_BYTES * words + _FILE_BYTES
    fixed += relation_bytes(words, dim) if knowledge.relations else 0
    what = f"a model of {counted(words, 'word')} and --dim {dim}"
    needs = dataclasses.replace(training, what=what, fixed=fixed)
    if isinstance(records, CountedRecords):
        plan = records.plan_beside(needs)
    else:
        plan = plan_memory(run.resources, needs)
    return plan, threads_that_fit(plan.buffers, subwords.per_thread, plan.threads)


def _steps(
    config: Configuration, fitted: Fitted, knowledge: Knowledge, threads: int, subword_threads: int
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
    if update:
        steps["origin"] = lambda model: add_origin(model, update.match, evidence)
    return steps
