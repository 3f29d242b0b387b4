"""Vectors for items and nodes, from sequences of their ids, beside gensim and raw counts."""

import collections
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score

import jetools
from benchmarks.measure import module
from experiments.study import Rows, Study
from jetools.runtime.arrays import unit_rows

TOP, WINDOW, WALKS, WALK_LENGTH = 10, 10, 10, 40
Sequences = list[list[str]]
# gensim's skip-gram gets its default number of epochs, and more.
GENSIM_EPOCHS = {"gensim": 5, "gensim-30": 30}
TOOLS = ("wemap", *GENSIM_EPOCHS)


def train(
    study: Study, tool: str, name: str, sequences: Sequences, seed: int
) -> tuple[list[str], Any, dict[str, float]]:
    """The items, their unit vectors, and the cost of training."""
    corpus = study.corpus(name, map(" ".join, sequences))
    if tool == "wemap":
        path = study.train(tool, name, seed, corpus, "--min-count", 1)
    else:
        output = f"{name}-{tool}-{seed}.bin"
        options = (
            "--epochs",
            GENSIM_EPOCHS[tool],
            "--min-count",
            1,
            "--sample",
            1e-3,
            "--seed",
            seed,
        )
        path = study.run(output, *module("peers"), "word2vec", corpus, output, *options)
    model = jetools.load(path)
    return model.words, unit_rows(model.vectors.copy()), study.cost(path)


def hit_rate(histories: Sequences, items: list[str], scores_of: Callable[[int], Any]) -> float:
    """How often a user's last item is among the best unseen ones for the item before it."""
    ids, hits = {item: number for number, item in enumerate(items)}, 0
    for *earlier, wanted in histories:
        scores = scores_of(ids[earlier[-1]])
        scores[[ids[item] for item in earlier]] = -np.inf
        hits += ids.get(wanted, -1) in np.argpartition(-scores, TOP)[:TOP]
    return hits / len(histories)


def pair_counts(sequences: Sequences, items: list[str]) -> Any:
    """Within the window, each pair weighs one over its distance, as WeMAP's do."""
    ids = {item: number for number, item in enumerate(items)}
    pairs = [
        (ids[first], ids[second], 1 / distance)
        for sequence in sequences
        for distance in range(1, WINDOW + 1)
        for first, second in zip(sequence, sequence[distance:], strict=False)
    ]
    rows, columns, weights = zip(*pairs, strict=True)
    counts = scipy.sparse.csr_matrix((weights, (rows, columns)), shape=(len(items), len(items)))
    return counts + counts.T


def next_item(study: Study) -> Rows:
    """Hit rate at 10, with each user's last item held out."""

    def measure(name: str) -> Rows:
        lines = (study.data / f"eval/items/{name}.txt").read_text().splitlines()
        histories = [line.split()[1:] for line in lines]
        known = [history[:-1] for history in histories]

        def run(tool: str, seed: int) -> dict[str, float]:
            items, rows, cost = train(study, tool, name, known, seed)
            return cost | {"hits": hit_rate(histories, items, lambda n: rows @ rows[n])}

        for tool in TOOLS:
            yield f"{name}, {tool}", [run(tool, seed) for seed in study.seeds]
        items = sorted({item for sequence in known for item in sequence})
        counts = pair_counts(known, items)
        hits = hit_rate(histories, items, lambda n: counts[n].toarray()[0])
        yield f"{name}, pair counts", [{"hits": hits}]

    for name in "Beauty", "LastFM":
        yield from measure(name)


def graph(study: Study) -> Rows:
    """The classes of linked Wikipedia pages, by logistic regression on four fifths of them."""
    edges, labelled = (
        [line.split() for line in (study.data / f"eval/graph/{name}").read_text().splitlines()]
        for name in ("Wiki_edgelist.txt", "Wiki_category.txt")
    )
    classes = {row[0]: row[1] for row in labelled}
    links: dict[str, list[str]] = collections.defaultdict(list)
    for first, second in edges:
        links[first].append(second)
        links[second].append(first)

    def run(tool: str, seed: int) -> dict[str, float]:
        random, walks = (
            np.random.default_rng(seed),
            [[node] for node in links for _ in range(WALKS)],
        )
        for walk in walks:
            for draw in random.random(WALK_LENGTH - 1).tolist():
                walk.append(links[walk[-1]][int(draw * len(links[walk[-1]]))])
        shuffled = [walks[n] for n in random.permutation(len(walks))]
        nodes, rows, cost = train(study, tool, f"walks-{seed}", shuffled, seed)
        labels = [classes[node] for node in nodes]
        # The nodes are sorted, so that every tool is scored on the same splits.
        order, splits = np.argsort(nodes), ShuffleSplit(5, test_size=0.2, random_state=seed)
        probe = LogisticRegression(C=10, max_iter=1000)
        scores = cross_val_score(probe, rows[order], np.array(labels)[order], cv=splits)
        return cost | {"accuracy": float(scores.mean())}

    for tool in "wemap", "gensim":
        yield tool, [run(tool, seed) for seed in study.seeds]
