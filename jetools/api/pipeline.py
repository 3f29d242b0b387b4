"""Raw text to both models and their reports, redoing only what is out of date."""

import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

from jetools import __version__
from jetools.api.cooccur import count_cooccurrences
from jetools.api.report import write_report
from jetools.api.train_ste import train_ste
from jetools.api.train_wemap import train_wemap
from jetools.api.vocab import vocab
from jetools.cooccur.settings import CooccurSettings
from jetools.corpus.reading.sources import corpus_files
from jetools.corpus.settings import TextOptions, VocabSettings, stop_lists
from jetools.corpus.vocabulary.stopwords import stopword_files
from jetools.report.word_map import has_tsne
from jetools.runtime.errors import UsageError, file_error
from jetools.runtime.io.locations import STANDARD_STREAM, Location, display_name, is_remote
from jetools.runtime.messages import note
from jetools.runtime.resources import Resources
from jetools.runtime.stamps import fingerprint, stamped_folder
from jetools.ste.settings import SteSettings
from jetools.wemap.settings import WemapSettings


@dataclasses.dataclass(frozen=True)
class PipelineSettings:
    vocab: VocabSettings
    cooccur: CooccurSettings
    wemap: WemapSettings
    ste: SteSettings


def run_pipeline(
    corpus: Sequence[Location],
    folder: Location,
    settings: PipelineSettings,
    text: TextOptions,
    resources: Resources,
    force: bool = False,
) -> None:
    _check_places(corpus, folder)
    files = list(corpus_files(corpus, text))
    reading = [text, fingerprint(files)]
    with stamped_folder(Path(folder), __version__, force) as stamps:
        words = stamps.make(
            "vocab.bin",
            [
                reading,
                settings.vocab,
                fingerprint(stopword_files(stop_lists(settings.vocab.stopwords))),
            ],
            lambda path: vocab(
                corpus, path, settings=settings.vocab, text=text, resources=resources
            ),
        )
        from_text = [reading, fingerprint([words])]
        records = stamps.make(
            "records.bin",
            [from_text, settings.cooccur],
            lambda path: count_cooccurrences(
                corpus, path, vocab=words, settings=settings.cooccur, text=text, resources=resources
            ),
        )
        wemap = stamps.make(
            "wemap.bin",
            [fingerprint([records]), settings.wemap],
            lambda path: train_wemap(
                records,
                path,
                settings=settings.wemap,
                resources=resources,
                checkpointing=stamps.checkpointing,
            ),
        )
        ste = stamps.make(
            "ste.bin",
            [from_text, settings.ste],
            lambda path: train_ste(
                corpus,
                path,
                vocab=words,
                settings=settings.ste,
                text=text,
                resources=resources,
                checkpointing=stamps.checkpointing,
            ),
        )
        page = stamps.make(
            "report.html",
            [reading, fingerprint([ste]), has_tsne()],
            lambda path: write_report(ste, path, corpus=corpus, text=text, resources=resources),
        )
        stamps.make(
            "wemap.html",
            [fingerprint([wemap]), has_tsne()],
            lambda path: write_report(wemap, path, resources=resources),
        )
    note(f"done. Open {page} in a browser.")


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
                f"{display_name(source)}: the pipeline reads its corpus four times, and watches "
                "it for changes. Save it to a local file first."
            )
        if Path(folder).resolve().is_relative_to(Path(source).resolve()):
            raise UsageError(
                f"{folder}: it is inside the corpus, so the results would be read as text. "
                "Choose another OUTDIR."
            )
