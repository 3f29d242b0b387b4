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
from jetools.api.training import train_ste, train_wemap
from jetools.api.vocab import vocab
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.reading.sources import corpus_files
from jetools.corpus.settings import PhraseSettings, TextOptions, VocabSettings, stop_lists
from jetools.corpus.tokens.sharing import SharedCorpus
from jetools.corpus.vocabulary.stopwords import stopword_files
from jetools.report.word_map import has_tsne
from jetools.runtime.errors import JetoolsError, UsageError, file_error
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name, is_remote
from jetools.runtime.messages import note
from jetools.runtime.resources import Resources
from jetools.runtime.stamps import Stamps, corpus_fingerprint, fingerprint, stamped_folder
from jetools.ste.settings import SteSettings
from jetools.vectors.updating.settings import check_anchor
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
        wemap, ste = stages.wemap(words), stages.ste(words)
        page = stages.report(ste)
        stamps.make(
            "wemap.html",
            [fingerprint([wemap]), has_tsne()],
            lambda path: write_report(wemap, path, resources=resources),
        )
    note(f"done. Open {page} in a browser.")


class _Stages:
    """Each method makes a file if it is out of date, and returns its path."""

    def __init__(
        self,
        corpus: Sequence[Location],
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

        def train(records: Path | None, path: Path, **source: Any) -> None:
            train_wemap(
                records,
                path,
                settings=settings.wemap,
                resources=self._resources,
                checkpointing=self._stamps.checkpointing,
                init_from=start,
                **source,
            )

        if not settings.keep_records:
            source = {"corpus": self._corpus, "counting": settings.cooccur, "text": self._text}
            return self._from_text(
                "wemap.bin",
                [counting, recipe],
                lambda path: train(None, path, vocab=words, **source),
            )
        records = self._from_text(
            "records.bin",
            counting,
            lambda path: count_cooccurrences(
                self._corpus, path, vocab=words, settings=settings.cooccur, **self._reading
            ),
        )
        return self._stamps.make(
            "wemap.bin", [fingerprint([records]), recipe], lambda path: train(records, path)
        )

    def ste(self, words: Path) -> Path:
        settings, start = self._settings, self._earlier.ste
        return self._from_text(
            "ste.bin",
            [settings.ste, fingerprint([words, start, settings.seed_topics])],
            lambda path: train_ste(
                self._corpus,
                path,
                vocab=words,
                settings=settings.ste,
                checkpointing=self._stamps.checkpointing,
                seed_topics=settings.seed_topics,
                init_from=start,
                **self._reading,
            ),
        )

    def report(self, ste: Path) -> Path:
        findings = self._settings.findings
        return self._from_text(
            "report.html",
            [
                sorted((findings | {"labels": None}).items()),
                fingerprint([ste, findings.get("labels")]),
                has_tsne(),
            ],
            lambda path: write_report(ste, path, corpus=self._corpus, **findings, **self._reading),
        )

    def _from_text(
        self, name: str, recipe: object, build: Callable[[Path], object], editable: bool = False
    ) -> Path:
        path = self._stamps.make(name, [self._text, self._corpus_state, recipe], build, editable)
        if self._state_now() != self._corpus_state:
            raise JetoolsError(
                f"{display_name(self._corpus[0])}: the corpus changed while {path} was made, so "
                "the results would not belong together. Run the command again once it is complete."
            )
        return path

    def _state_now(self) -> str:
        return corpus_fingerprint(corpus_files(self._corpus, self._text))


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
