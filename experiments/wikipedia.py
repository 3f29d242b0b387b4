"""Writes the articles of a Wikipedia XML dump as plain tokens, with gensim's markup filter."""

import itertools
import multiprocessing
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError

import click
from gensim.corpora.wikicorpus import extract_pages, filter_wiki

from benchmarks.text import write_tokens
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.inputs import open_input
from jetools.runtime.threads import available_cpus

PAGES_AT_ONCE = 2000
ARTICLES = ("0",)


def articles(dumps: tuple[str, ...]) -> Iterator[str]:
    with multiprocessing.Pool(available_cpus()) as pool:
        for dump in dumps:
            with open_input(dump) as source:
                pages = (markup or "" for _, markup, _ in extract_pages(source, ARTICLES))
                wanted = (p for p in pages if p and not p.lstrip().lower().startswith("#redirect"))
                try:
                    while batch := list(itertools.islice(wanted, PAGES_AT_ONCE)):
                        yield from pool.map(filter_wiki, batch)
                except (ParseError, ValueError) as error:
                    problem = f"it is not a whole MediaWiki dump ({error})"
                    raise JetoolsError(f"{source.label}: {problem}. Download it again.") from error


@click.command()
@click.argument("dumps", nargs=-1, required=True)
@click.option("-o", "--output", required=True)
@click.option("--tokens", default=0, help="Stop with the article that reaches so many; 0 for all.")
def main(dumps: tuple[str, ...], output: str, tokens: int) -> None:
    write_tokens(articles(dumps), output, dumps, tokens)


if __name__ == "__main__":
    main()
