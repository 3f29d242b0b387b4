"""Writes a corpus as the plain tokens that every tool reads alike."""

from collections.abc import Iterable, Sequence

import click

from jetools.corpus.reading.blocks import Blocks
from jetools.corpus.settings import TextOptions
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.outputs import open_output
from jetools.runtime.resources import Resources
from jetools.runtime.threads import spans

# gensim drops what is left of a line after 10,000 tokens.
MAX_LINE_TOKENS = 9_999


def write_tokens(documents: Iterable[str], output: str, inputs: Sequence[str], tokens: int) -> None:
    """Stop after the document that reaches `tokens` (0 for all), and print the count."""
    tokenizer, written = Tokenizer("words"), 0
    try:
        with open_output(output, inputs, binary=False) as file:
            for document in documents:
                words = tokenizer.tokens(document)
                for line in spans(len(words), MAX_LINE_TOKENS):
                    file.write(f"{' '.join(words[line])}\n".encode())
                written += len(words)
                if 0 < tokens <= written:
                    break
    except JetoolsError as error:
        raise click.ClickException(str(error)) from error
    click.echo(written)


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("-o", "--output", required=True)
@click.option("--tokens", default=0, help="Stop with the document that reaches so many; 0 for all.")
def main(corpus: tuple[str, ...], output: str, tokens: int) -> None:
    """Tokenize CORPUS as `--tokenizer words` does, a document or a part of one on each line."""
    documents = Blocks(list(corpus), TextOptions(), Resources(), named=True).documents()
    write_tokens((document.text.decode() for document in documents), output, corpus, tokens)


if __name__ == "__main__":
    main()
