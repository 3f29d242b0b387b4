"""Writes the benchmarks' inputs, and scores the topics of 20 Newsgroups."""

import gzip
import itertools
import json
import shutil
import tarfile
from pathlib import Path

import click

SHORT_WORDS, TWEETS = 6, 1000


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
@click.argument("corpus", nargs=-1)
@click.argument("output", type=click.Path(path_type=Path))
def raw(corpus: tuple[str, ...], output: Path) -> None:
    """Join the files of CORPUS, decompressed."""
    import smart_open

    with output.open("wb") as joined:
        for name in corpus:
            with smart_open.open(name, "rb") as part:
                shutil.copyfileobj(part, joined)


@main.command()
@click.argument("model")
@click.argument("output", type=click.Path(path_type=Path))
def words(model: str, output: Path) -> None:
    """List the words of MODEL."""
    import jetools

    output.write_text("".join(f"{word}\n" for word in jetools.load(model)), "utf-8")


@main.command()
@click.argument("data_dir", type=click.Path(path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
def tweets(data_dir: Path, output: Path) -> None:
    """Write the first tweets of the set of short texts."""
    with gzip.open(data_dir / "eval/short-text/tweets.tsv.gz") as rows:
        output.write_bytes(b"".join(row.split(b"\t")[-1] for row in itertools.islice(rows, TWEETS)))


@main.command()
@click.argument("data_dir", type=click.Path(path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
def news(data_dir: Path, output: Path) -> None:
    """Write the training posts' words, less stop words, and their groups in OUTPUT.classes."""
    from jetools.corpus.tokens.tokenizers import Tokenizer
    from jetools.corpus.vocabulary.function_words import language_words

    tokenizer, stopwords, lines, groups = (
        Tokenizer("words"),
        set(language_words("english")),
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
