"""Topics against known classes, and the number that `scan-topics` suggests."""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import normalized_mutual_info_score

import jetools
from benchmarks.measure import module
from experiments.study import ONE_THREAD, Rows, Study
from jetools.corpus.tokens.tokenizers import Tokenizer
from jetools.corpus.vocabulary.function_words import language_words

WORDS = ("--tokenizer", "unicode", "--stopwords", "english")


def nmi(model: Path, corpus: Path, classes: Any) -> float:
    tops = [np.argmax(row.topics) for row in jetools.infer(model, corpus, resources=ONE_THREAD)]
    return float(normalized_mutual_info_score(classes, tops))


def short(study: Study) -> Rows:
    """Titles, snippets and tweets, with as many topics as classes, beside tomotopy's LDA."""

    def ste(corpus: Path, classes: list[str], seed: int) -> dict[str, float]:
        model = study.train("ste", corpus.stem, seed, corpus, *WORDS, "--topics", len(set(classes)))
        return study.cost(model) | {"NMI": nmi(model, corpus, classes)}

    def lda(corpus: Path, classes: list[str], seed: int) -> dict[str, float]:
        """It gets STE's tokens. A text without any gets a dash, so that it keeps its row."""
        cut, stopwords = Tokenizer("unicode").tokens, set(language_words("english"))
        texts = (cut(text) for text in corpus.read_text("utf-8").split("\n")[:-1])
        kept = (" ".join(word for word in text if word not in stopwords) or "-" for text in texts)
        output, corpus = f"{corpus.stem}-lda-{seed}.jsonl", study.corpus(f"{corpus.stem}-lda", kept)
        options = "--topics", len(set(classes)), "--epochs", 500, "--min-count", 1, "--seed", seed
        path = study.run(output, *module("peers"), "lda", corpus, output, "--mixtures", *options)
        tops = [np.argmax(json.loads(line)["topics"]) for line in path.read_text().splitlines()]
        return study.cost(path) | {"NMI": normalized_mutual_info_score(classes, tops)}

    for name in "stackoverflow", "search-snippets", "tweets":
        rows = [line.split("\t", 1) for line in study.lines(f"short-text/{name}.tsv.gz")]
        corpus, classes = study.corpus(name, (text for _, text in rows)), [row[0] for row in rows]
        for run in ste, lda:
            yield f"{name}, {run.__name__}", [run(corpus, classes, seed) for seed in study.seeds]


def news(study: Study) -> Rows:
    """The groups of 20 Newsgroups' test posts, by a model of its training posts."""
    (posts, _), (unseen, groups) = study.posts("train"), study.posts("test")
    training, test = study.corpus("news-train", posts), study.corpus("news-test", unseen)
    models = (study.train("ste", "news", s, training, *WORDS, "--topics", 20) for s in study.seeds)
    yield "ste", [study.cost(model) | {"NMI": nmi(model, test, groups)} for model in models]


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


def planted(study: Study) -> Rows:
    """The number that scan-topics suggests for planted subjects; 0 if it suggests none."""

    def run(subjects: int, words: int, seed: int) -> dict[str, float]:
        texts = planted_texts(subjects, words, seed)
        rows = jetools.scan_topics(texts, topics=[2], seeds=2, epochs=1, resources=ONE_THREAD)
        return {"suggested": sum(row.topics for row in rows if row.suggested)}

    for subjects, words in itertools.product((5, 20, 50), (10, 300)):
        runs = [run(subjects, words, seed) for seed in study.seeds]
        yield f"{subjects} subjects, {words} words a text", runs
