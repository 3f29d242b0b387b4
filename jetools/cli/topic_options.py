"""Options of the commands that show topics."""

import click

from jetools.runtime.errors import UsageError

labels_option = click.option(
    "--labels",
    metavar="FILE",
    help="A table that names the topics, as from `topics --format labels`. Topics with the same "
    'name are merged, and the name "hide" hides one.',
)
bin_option = click.option(
    "--bin",
    metavar="N|PERIOD",
    help="Group numbers in ranges of N, or dates by N years, year, quarter, month, week or day.",
)
date_format_option = click.option(
    "--date-format",
    metavar="FORMAT",
    help="How dates are written, where that is ambiguous: a strptime format such as %d/%m/%Y, or "
    "unix for seconds or milliseconds since 1970, or excel for a spreadsheet's day numbers.",
)
where_option = click.option(
    "--where",
    metavar="FIELD=VALUE",
    multiple=True,
    help="Count only the documents with this value. May be repeated.",
)
more_corpus_argument = click.argument("more_corpus", nargs=-1, metavar="[--corpus CORPUS...]")


def whole_corpus(corpus: tuple[str, ...], more_corpus: tuple[str, ...]) -> list[str] | None:
    """`--corpus part-*` reaches a command as one value and then arguments."""
    if more_corpus and not corpus:
        raise UsageError("this takes one model. If the rest is text, put --corpus before it.")
    return [*corpus, *more_corpus] or None
