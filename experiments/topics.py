"""Measures topics against known classes, for docs/results.md."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import jetools
from experiments.study import ONE_THREAD, Study, seconds, seeds_option, show_means, study_group
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.function_words import language_words

WORDS = jetools.VocabSettings(tokenizer="unicode", stopwords="english")

main = study_group(__doc__)


def mixtures(model: Path, corpus: Path) -> Any:
    return np.array([row.topics for row in jetools.infer(model, corpus, resources=ONE_THREAD)])


def nmi(model: Path, corpus: Path, classes: Any) -> float:
    return float(normalized_mutual_info_score(classes, mixtures(model, corpus).argmax(axis=1)))


@main.command()
@seeds_option
@click.pass_obj
def short(study: Study, seeds: Sequence[int]) -> None:
    """Titles, snippets and tweets, with as many topics as classes."""

    def run(name: str, seed: int) -> dict[str, float]:
        rows = [line.split("\t", 1) for line in study.lines(f"short-text/{name}.tsv.gz")]
        corpus, classes = study.corpus(name, (text for _, text in rows)), [row[0] for row in rows]
        settings = jetools.SteSettings(topics=len(set(classes)), seed=seed)
        model = study.train(f"{name}-{seed}", corpus, settings, WORDS)
        return {"NMI": nmi(model, corpus, classes), "CPU s": seconds(model)}

    for name in "stackoverflow", "search-snippets", "tweets":
        show_means(name, (run(name, seed) for seed in seeds))


@main.command()
@click.option("--tokenizer", default=WORDS.tokenizer)
@seeds_option
@click.pass_obj
def news(study: Study, tokenizer: str, seeds: Sequence[int]) -> None:
    """Unseen 20 Newsgroups posts: alone, and four to a document against the mean of the four."""
    (posts, _), (unseen, groups) = study.posts("train"), study.posts("test")
    fours = np.random.default_rng(0).permutation(len(unseen))[:4000].reshape(-1, 4)
    joined = study.corpus("fours", (" ".join(unseen[n] for n in four) for four in fours))
    training, test = study.corpus("news-train", posts), study.corpus("news-test", unseen)

    def run(seed: int) -> dict[str, float]:
        counting = dataclasses.replace(WORDS, tokenizer=tokenizer)
        model = study.train(
            f"news-{tokenizer}-{seed}", training, jetools.SteSettings(20, seed=seed), counting
        )
        encoder = jetools.load(model).vocabulary.encoder()
        lengths = np.array([len(encoder.document(text)) for text in unseen])[fours, None]
        means = (mixtures(model, test)[fours] * lengths).sum(axis=1) / lengths.sum(axis=1)
        misplaced = float(np.abs(mixtures(model, joined) - means).sum(axis=1).mean() / 2)
        return {"NMI": nmi(model, test, groups), "misplaced": misplaced, "CPU s": seconds(model)}

    show_means("20 Newsgroups", map(run, seeds))


@main.command()
@click.argument("start", type=click.Path(exists=True, path_type=Path))
@click.option("--split", default="train", help="The part that the posts are drawn from.")
@seeds_option
@click.pass_obj
def few(study: Study, start: Path, split: str, seeds: Sequence[int]) -> None:
    """1,000 posts, from scratch and from START: a Wikipedia model with --tokenizer words."""
    posts, groups = study.posts(split)
    chosen = np.random.default_rng(0).permutation(len(posts))[:1000]
    corpus = study.corpus(f"few-{split}", (posts[number] for number in chosen))
    counting = jetools.VocabSettings(tokenizer="words", stopwords="english")

    def run(seed: int) -> dict[str, float]:
        settings, found = jetools.SteSettings(20, seed=seed, keep_topics=False), {}
        for name, earlier in ("scratch", None), (start.stem, start):
            stem = f"few-{split}-{name}-{seed}"
            model = study.train(stem, corpus, settings, counting, init_from=earlier)
            found[name] = nmi(model, corpus, groups[chosen])
        return found

    show_means("NMI on 1,000 posts", map(run, seeds))


def planted_texts(subjects: int, words: int, seed: int) -> list[list[str]]:
    """Half of a text is common words. A text of over 50 words has a second subject for a quarter.

    Subjects differ in size, and each has 80 words from a pool, so that they share some.
    """
    random, count = np.random.default_rng([seed, subjects]), min(600_000 // words, 20_000)

    def zipf(size: int) -> Any:
        odds = 1 / np.arange(2, size + 2)
        return random.choice(size, (count, words), p=odds / odds.sum())

    lists = np.array([random.choice(200 * subjects, 80, replace=False) for _ in range(subjects)])
    first, second = random.choice(subjects, (2, count, 1), p=random.dirichlet([5] * subjects))
    chosen = np.where(random.random((count, words)) < 0.25 * (words > 50), second, first)
    ids = np.where(random.random((count, words)) < 0.5, zipf(2000), 2000 + lists[chosen, zipf(80)])
    return [[f"w{word}" for word in text] for text in ids.tolist()]


@main.command()
@seeds_option
def planted(seeds: Sequence[int]) -> None:
    """The number that scan-topics suggests for planted subjects; 0 if it suggests none."""

    def run(subjects: int, words: int, seed: int) -> dict[str, float]:
        texts = planted_texts(subjects, words, seed)
        rows = jetools.scan_topics(texts, topics=[2], seeds=2, epochs=1, resources=ONE_THREAD)
        return {"suggested": sum(row.topics for row in rows if row.suggested)}

    for subjects, words in itertools.product((5, 20, 50), (10, 300)):
        runs = (run(subjects, words, seed) for seed in seeds)
        show_means(f"{subjects} subjects, {words} words a text", runs)


@main.command()
@click.argument("variant", type=click.Choice(["same", "diff"]))
@click.option("--groups", default="sci.space,rec.sport.hockey,soc.religion.christian,comp.graphics")
@click.option("--inner-iterations", default=1)
@click.option("--learning-rate", default=jetools.SteSettings.learning_rate)
@seeds_option
@click.pass_obj
def published(study: Study, /, groups: str, seeds: Sequence[int], **options: Any) -> None:
    """--untied --init random on some groups' training posts: 150 words of each, less stop words."""
    (posts, classes), stopwords = study.posts("train"), set(language_words("english"))
    chosen, name = np.flatnonzero(np.isin(classes, groups.split(","))), groups.replace(".", "")
    texts = ([w for w in Tokenizer("words").tokens(posts[n]) if w not in stopwords] for n in chosen)
    corpus = study.corpus(name, (" ".join(words[:150]) for words in texts))

    def run(seed: int) -> dict[str, float]:
        topics, stem = groups.count(",") + 1, "-".join(map(str, [name, *options.values(), seed]))
        settings = jetools.SteSettings(topics, 48, tied=False, init="random", seed=seed, **options)
        model = study.train(stem.replace(".", ""), corpus, settings, jetools.VocabSettings())
        return {"NMI": nmi(model, corpus, classes[chosen]), "CPU s": seconds(model)}

    show_means(f"{options}", map(run, seeds))


if __name__ == "__main__":
    main()
