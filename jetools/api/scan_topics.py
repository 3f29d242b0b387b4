"""Text to measures of several numbers of topics."""

import contextlib
from collections.abc import Callable
from typing import Any

from jetools.api.keywords import Keywords
from jetools.corpus.reading.sources import Corpus, as_sources, corpus_files
from jetools.corpus.settings import TextOptions, VocabSettings
from jetools.runtime.errors import UsageError
from jetools.runtime.io.locations import Location
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.ste.settings import SteSettings
from jetools.train.scanning.plot import draw, plot_format
from jetools.train.scanning.run import Scan
from jetools.train.scanning.settings import ScanRow, ScanSettings
from jetools.train.text import read_text


def scan_topics(
    corpus: Corpus,
    *,
    vocab: Location | None = None,
    settings: ScanSettings | None = None,
    training: SteSettings | None = None,
    plot: Location | None = None,
    text: TextOptions | None = None,
    resources: Resources | None = None,
    on_rows: Callable[[list[ScanRow]], object] | None = None,
    **options: Any,
) -> list[ScanRow]:
    """Train several numbers of topics, as `jetools scan-topics` does, and return a row for each.

    The number that held-out text suggests, if any, has a row too, whatever numbers were asked for.

    Args:
        corpus: One or more paths or URIs, or an iterable of token lists. It is read once.
        vocab: A vocabulary to use instead of counting one.
        settings: The numbers of topics, and how many seeds each gets.
        training: The options of every run.
        plot: A PNG, SVG or PDF file to draw the rows in.
        text: How files are read.
        resources: The threads, memory and temporary folder.
        on_rows: Is given the rows before the plot is drawn, so that a failed plot loses none.
        options: Any option of the command, such as topics=[5, 10, 20] or min_count=2.
    """
    keywords = Keywords("scan_topics", options)
    settings = keywords.take(ScanSettings, settings)
    training = keywords.take(SteSettings, training, without=["topics"])
    words = keywords.take(VocabSettings, None, without=["format", "extend"])
    text, resources = keywords.take(TextOptions, text), keywords.take(Resources, resources)
    keywords.check_all_taken()
    sources = as_sources(corpus)
    if training.init != "warm" or training.published or training.warm_fraction:
        raise UsageError(
            "the runs of a scan share one start from WeMAP's vectors. Drop --init random, "
            "--published and --warm-fraction."
        )
    with contextlib.ExitStack() as stack:
        if plot is not None:
            file_format, inputs = plot_format(plot), [*corpus_files(sources, text), vocab]
            image = stack.enter_context(open_output(plot, inputs))
        with read_text(sources, vocab, words, text, resources, named=True) as read:
            scan = Scan(read, settings, training, resources)
        rows = scan.rows()
        if on_rows is not None:
            on_rows(rows)
        if plot is not None:
            image.write(draw(rows, file_format))
    return rows
