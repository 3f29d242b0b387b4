"""Text and a vocabulary to measures of several numbers of topics."""

import contextlib

from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import TextOptions
from jetools.corpus.vocabulary.files import load_vocabulary
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location, display_name
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from jetools.train.scanning.plot import draw, plot_format
from jetools.train.scanning.run import Scan
from jetools.train.scanning.settings import ScanRow, ScanSettings


def scan_topics(
    corpus: Corpus,
    *,
    vocab: Location,
    settings: ScanSettings | None = None,
    training: SteSettings | None = None,
    plot: Location | None = None,
    tokenizer: str | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
) -> list[ScanRow]:
    """A row for each number of topics. `plot` names a PNG, SVG or PDF file to draw them in."""
    settings, training = settings or ScanSettings(), training or SteSettings()
    text, resources, sources = text or TextOptions(), resources or Resources(), as_sources(corpus)
    if training.init != "warm":
        raise UsageError("a scan shares one warm start among its runs. Drop --init random.")
    with contextlib.ExitStack() as stack:
        if plot is not None:
            file_format, inputs = plot_format(plot), [*corpus_files(sources, text), vocab]
            image = stack.enter_context(open_output(plot, inputs))
        vocabulary, name = load_vocabulary(vocab, tokenizer, resources), display_name(vocab)
        rows = Scan(sources, vocabulary, name, settings, training, text, resources).rows()
        if plot is not None:
            image.write(draw(rows, file_format))
    return rows
