"""Raw text to both models and their reports, redoing only what is out of date."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jetools import __version__
from jetools.api.cooccur import count_cooccurrences
from jetools.api.earlier_results import EarlierResults
from jetools.api.phrases import phrases
from jetools.api.report import check_report_options, write_report
from jetools.api.vocab import vocab
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.reading.sources import as_sources, corpus_files
from jetools.corpus.settings import PhraseSettings, TextOptions, VocabSettings, stop_lists
from jetools.corpus.tokens.sharing import SharedCorpus
from jetools.corpus.vocabulary.stopwords import stopword_files
from jetools.models import Model, load_model
from jetools.runtime.errors import JetoolsError, UsageError, file_error
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name, is_remote
from jetools.runtime.messages import note, warn
from jetools.runtime.resources import Resources
from jetools.runtime.stamps import Stamps, corpus_fingerprint, fingerprint, stamped_folder
from jetools.ste.model import SteModel
from jetools.ste.settings import SteSettings
from jetools.topic_analysis.matching import compared_words
from jetools.topic_analysis.renumbering import with_earlier_numbers
from jetools.train import ste as ste_run
from jetools.train import wemap as wemap_run
from jetools.train.run import Request
from jetools.train.steps import Step
from jetools.vectors.settings import ModelOptions
from jetools.vectors.updating.settings import check_anchor
from jetools.wemap.model import WemapModel
from jetools.wemap.settings import WemapSettings


@dataclasses.dataclass(frozen=True)
class PipelineSettings:
    """`findings` has arguments of `write_report`."""

    vocab: VocabSettings
    cooccur: CooccurSettings
    wemap: WemapSettings
    ste: SteSettings
    find_phrases: bool = True
    keep_records: bool = False
    seed_topics: Location | None = None
    init_from: Location | None = None
    findings: dict[str, Any] = dataclasses.field(default_factory=dict)


def run_pipeline(
    corpus: Sequence[Location],
    folder: Location,
    settings: PipelineSettings,
    text: TextOptions,
    resources: Resources,
    force: bool = False,
) -> None:
    _check_places(corpus, folder)
    check_anchor(settings.ste.anchor, settings.init_from is not None)
    earlier = EarlierResults.find(settings.init_from, folder, resources)
    settings = _following(settings, earlier)
    findings = {name: value for name, value in settings.findings.items() if name != "title"}
    check_report_options(
        corpus, topics=settings.ste.topics, **findings, text=text, resources=resources
    )
    with (
        stamped_folder(Path(folder), __version__, force) as stamps,
        SharedCorpus(corpus, resources.beside(Path(folder, "vocab.bin"))) as shared,
    ):
        stages = _Stages(shared, settings, earlier, stamps, text, resources)
        words = stages.vocabulary()
        stages.wemap_report(wemap := stages.wemap(words))
        page = stages.report(stages.ste(words, wemap))
    note(f"done. Open {page} in a browser.")


class _Stages:
    """Each method makes a file if it is out of date, and returns its path."""

    def __init__(
        self,
        corpus: SharedCorpus,
        settings: PipelineSettings,
        earlier: EarlierResults,
        stamps: Stamps,
        text: TextOptions,
        resources: Resources,
    ) -> None:
        self._corpus, self._settings, self._earlier = corpus, settings, earlier
        self._stamps, self._text, self._resources = stamps, text, resources
        self._reading: dict[str, Any] = {"text": text, "resources": resources}
        self._corpus_state = self._state_now()
        # The model that this run trained last, by its path, so that it need not be loaded again.
        self._trained: dict[Path, Model | None] = {}

    def vocabulary(self) -> Path:
        settings = self._settings.vocab.inheriting({"extend": self._earlier.vocabulary})
        names = stop_lists(settings.stopwords)
        own_lists = stopword_files(names)
        # An update joins the earlier model's phrases, so that its words keep their meaning.
        if self._settings.find_phrases and not (settings.phrases or settings.extend):
            least = max(PhraseSettings().min_count, settings.min_count)
            # A name that the user's lists remove must not live on inside a phrase.
            finding = PhraseSettings(settings.tokenizer, least, stopwords=("auto", *own_lists))
            found = self._from_text(
                "phrases.tsv",
                [settings.tokenizer, least, fingerprint(own_lists)],
                lambda path: phrases(self._corpus, path, settings=finding, **self._reading),
                editable=True,
            )
            settings = settings.inheriting({"phrases": found if found.stat().st_size else None})
        # A file counts by its size and time, so that the folder can be moved.
        plain = dataclasses.replace(settings, phrases=None, extend=None, stopwords=None)
        lists = fingerprint([*own_lists, settings.phrases, settings.extend])
        return self._from_text(
            "vocab.bin",
            [plain, [os.path.basename(name) for name in names], lists],
            lambda path: vocab(self._corpus, path, settings=settings, **self._reading),
        )

    def wemap(self, words: Path) -> Path:
        settings, start = self._settings, self._earlier.wemap
        counting = [fingerprint([words]), settings.cooccur]
        recipe = [settings.wemap, fingerprint([start])]

        def train(path: Path, records: Path | None = None) -> None:
            request = self._request(path, words, start)
            if records:
                request = dataclasses.replace(
                    request, sources=[records], vocab=None, text=TextOptions()
                )
            counting = CooccurSettings() if records else settings.cooccur
            model = wemap_run.train(request, settings.wemap, counting, {}, is_text=not records)
            self._trained = {path: model}

        if not settings.keep_records:
            return self._from_text("wemap.bin", [counting, recipe], train)
        records = self._from_text(
            "records.bin",
            counting,
            lambda path: count_cooccurrences(
                self._corpus, path, vocab=words, settings=settings.cooccur, **self._reading
            ),
        )
        return self._stamps.make(
            "wemap.bin", [fingerprint([records]), recipe], lambda path: train(path, records)
        )

    def ste(self, words: Path, wemap: Path) -> Path:
        settings, start = self._settings, self._earlier.ste

        def train(path: Path) -> None:
            request = self._request(path, words, start)
            # An update keeps its start's numbers instead.
            if start is None and (former := self._stamps.former):
                steps = _keeping_numbers(former, self._resources)
                request = dataclasses.replace(request, last_steps=steps)
            vectors = self._model(wemap).trained
            assert isinstance(vectors, WemapModel)
            model = ste_run.train(request, settings.ste, settings.seed_topics, vectors)
            self._trained = {path: model}

        recipe = [settings.ste, fingerprint([words, wemap, start, settings.seed_topics])]
        return self._from_text("ste.bin", recipe, train)

    def wemap_report(self, wemap: Path) -> Path:
        return self._stamps.make(
            "wemap.html",
            fingerprint([wemap]),
            lambda path: write_report(self._model(wemap), path, resources=self._resources),
        )

    def report(self, ste: Path) -> Path:
        findings = self._settings.findings
        options = {"corpus": self._corpus, **findings, **self._reading}
        return self._from_text(
            "report.html",
            [
                sorted((findings | {"labels": None}).items()),
                fingerprint([ste, options.get("labels")]),
            ],
            lambda path: write_report(self._model(ste), path, **options),
        )

    def _model(self, path: Path) -> Model:
        return self._trained.get(path) or load_model(path, ModelOptions(), self._resources)

    def _request(self, output: Path, words: Path, start: Location | None) -> Request:
        reading = VocabSettings(), self._text, self._resources.beside(output)
        sources = as_sources(self._corpus)
        return Request(sources, output, words, start, False, *reading, self._stamps.checkpointing)

    def _from_text(
        self, name: str, recipe: object, build: Callable[[Path], object], editable: bool = False
    ) -> Path:
        path = self._stamps.make(name, [self._text, self._corpus_state, recipe], build, editable)
        if self._state_now() != self._corpus_state:
            raise JetoolsError(
                f"{self._corpus[0]}: the corpus changed while {path} was made, so the results "
                "would not belong together. Run the command again once it is complete."
            )
        return path

    def _state_now(self) -> str:
        return corpus_fingerprint(corpus_files(self._corpus, self._text))


def _keeping_numbers(former: Path, resources: Resources) -> dict[str, Step[SteModel]]:
    """The step that gives a new model's topics the numbers that they have in the `former` one."""
    try:
        earlier = load_model(former, ModelOptions(), resources).ste
    except JetoolsError as error:
        warn(f"the topics get new numbers, so check any labels that go by number. {error}")
        return {}
    if earlier is None:
        return {}
    words = compared_words(earlier)

    def renumber(model: SteModel) -> SteModel | None:
        renumbered = with_earlier_numbers(model, words)
        return None if renumbered is model else renumbered

    return {"numbering": renumber}


def _following(settings: PipelineSettings, earlier: EarlierResults) -> PipelineSettings:
    """With the earlier results' values for the options that several stages must agree on."""
    names = "vocab", "cooccur", "wemap", "ste"
    parts = {name: getattr(settings, name).inheriting(earlier.options) for name in names}
    settings = dataclasses.replace(settings, **parts)
    earlier.check(settings.vocab.tokenizer, settings.ste)
    return settings


def _check_places(corpus: Sequence[Location], folder: Location) -> None:
    if is_remote(folder) or (os.path.exists(folder) and not os.path.isdir(folder)):
        raise UsageError(
            f"{display_name(folder)}: the last argument, OUTDIR, must be a local folder or the "
            "name for a new one."
        )
    for source in corpus:
        if source != STANDARD_STREAM and not is_remote(source):
            try:
                os.stat(source)
            except OSError as error:
                raise file_error(display_name(source), "read it", error) from error
        if source == STANDARD_STREAM or not (os.path.isfile(source) or os.path.isdir(source)):
            raise UsageError(
                f"{display_name(source)}: the pipeline reads its corpus several times, and "
                "watches it for changes. Save it to a local file first."
            )
        if Path(folder).resolve().is_relative_to(Path(source).resolve()):
            raise UsageError(
                f"{folder}: it is inside the corpus, so the results would be read as text. "
                "Choose another OUTDIR."
            )
