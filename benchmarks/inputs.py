"""The texts of the benchmarks on short documents and on 20 Newsgroups, and the latter's score."""

import itertools
import json
import tarfile
from pathlib import Path

import click

SHORT_WORDS = 6


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("text", type=click.Path(path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
@click.option("--documents", default=500_000)
def short(text: Path, output: Path, documents: int) -> None:
    """Cut the start of TEXT into lines of six words."""
    with text.open("rb") as lines, output.open("wb") as file:
        words = itertools.chain.from_iterable(map(bytes.split, lines))
        for document in itertools.islice(zip(*[words] * SHORT_WORDS, strict=False), documents):
            file.write(b" ".join(document) + b"\n")


@main.command()
@click.argument("data_dir", type=click.Path(path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
def news(data_dir: Path, output: Path) -> None:
    """Write the training posts' words, less stop words, and their groups in OUTPUT.classes."""
    from jetools.corpus.tokens.tokenizers import Tokenizer
    from jetools.corpus.vocabulary.stopwords import language_stopwords

    tokenizer, stopwords, lines, groups = (
        Tokenizer("words"),
        set(language_stopwords("english")),
        [],
        [],
    )
    with tarfile.open(next(data_dir.glob("corpora/20news-bydate.tar*"))) as archive:
        for member in archive:
            if "-train/" in member.name and (file := archive.extractfile(member)):
                words = tokenizer.tokens(file.read().decode("latin-1"))
                lines.append(" ".join(word for word in words if word not in stopwords) + "\n")
                groups.append(member.name.split("/")[-2] + "\n")
    output.write_text("".join(lines), "utf-8")
    output.with_suffix(".classes").write_text("".join(groups), "utf-8")


@main.command()
@click.argument("mixtures", type=click.Path(path_type=Path))
@click.argument("classes", type=click.Path(path_type=Path))
def nmi(mixtures: Path, classes: Path) -> None:
    """Print the NMI of CLASSES with the top topics in MIXTURES, which is as from `infer --json`."""
    from sklearn.metrics import normalized_mutual_info_score

    rows = (json.loads(line)["topics"] for line in mixtures.read_text("utf-8").splitlines())
    tops = [row.index(max(row)) for row in rows]
    click.echo(normalized_mutual_info_score(classes.read_text("utf-8").split(), tops))


if __name__ == "__main__":
    main()
