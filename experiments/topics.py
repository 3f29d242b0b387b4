"""Measures topics against known classes, for docs/results.md."""

import dataclasses
import itertools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import jetools
from experiments.study import ONE_THREAD, Study, seconds, seeds_option, show_means, study_group

WORDS = jetools.VocabSettings(tokenizer="unicode", stopwords="english")

# The options that docs/ste.md gives for the paper's full budget.
FULL_BUDGET: dict[str, Any] = {
    "epochs": 15,
    "inner_iterations": 15,
    "learning_rate": 0.025,
    "negative": 8,
    "shared_negatives": False,
    "dynamic_window": False,
    "sample": 0,
    "prune": 0,
}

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
@click.option("--dim", default=400, show_default=True)
@click.option("--posts", type=int, help="Train on only so many posts.")
@click.option("--full-budget", is_flag=True, help="15 x 15 iterations, without subsampling.")
@click.option("--variant", "variants", multiple=True, default=("same", "diff"))
@click.option("--threads", default=1)
@click.pass_obj
def published(
    study: Study,
    dim: int,
    posts: int | None,
    full_budget: bool,
    variants: Sequence[str],
    threads: int,
) -> None:
    """The paper's Tables 5 and 6, with --published on 20 Newsgroups. A stopped run goes on."""
    (texts, classes), (unseen, groups) = study.posts("train"), study.posts("test")
    chosen = np.sort(np.random.default_rng(0).permutation(len(texts))[:posts])
    texts, classes = [texts[number] for number in chosen], classes[chosen]
    training, test = study.corpus(f"news-{len(texts)}", texts), study.corpus("news-test", unseen)
    resources, options = jetools.Resources(threads), FULL_BUDGET if full_budget else {}
    for variant in variants:
        name = f"published-{variant}-{dim}-{len(texts)}{'-full' if full_budget else ''}"
        if not (path := study.folder / f"{name}.bin").exists():
            jetools.train_ste(
                training,
                path,
                settings=jetools.SteSettings(20, dim, variant, published=True, **options),
                checkpointing=jetools.Checkpointing(path.with_suffix(".checkpoint"), resume=True),
                resources=resources,
                tokenizer="words",
                stopwords="english",
            )
        if not (result := path.with_suffix(".result")).exists():
            split = study.folder / f"{name}-split"
            split.mkdir(exist_ok=True)
            for part, columns in ("train", (classes, texts)), ("test", (groups, unseen)):
                rows = zip(*columns, strict=True)
                lines = (json.dumps({"label": group, "text": text}) + "\n" for group, text in rows)
                (split / f"news-{part}.jsonl").write_text("".join(lines), "utf-8")
            task = jetools.ClassifyTask(baseline=False)
            scores = jetools.evaluate(task, path, split, resources=resources)
            tops = [np.argmax(row.topics) for row in jetools.infer(path, test, resources=resources)]
            found = [f"{score.metric} {100 * score.value:.1f}" for score in scores]
            found.append(f"NMI {normalized_mutual_info_score(groups, tops):.3f}")
            found += [", ".join(topic.bigrams) for topic in jetools.topics(path, top=10)]
            result.write_text("\n".join(found), "utf-8")
        click.echo(f"{name}\n{result.read_text('utf-8')}")


if __name__ == "__main__":
    main()
