"""Vectors for items and nodes, from sequences of their ids, beside gensim and raw counts."""

import collections
import time
from collections.abc import Callable, Sequence
from typing import Any

import click
import gensim.models
import numpy as np
import scipy.sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ShuffleSplit, cross_val_score

import jetools
from experiments.study import ONE_THREAD, Study, seeds_option, show_means, study_group
from jetools.runtime.arrays import unit_rows

TOP, WINDOW, WALKS, WALK_LENGTH = 10, 10, 10, 40
Sequences = list[list[str]]
# Gives the items and their vectors, from sequences and a seed.
Trainer = Callable[[Sequences, int], tuple[list[str], Any]]

main = study_group(__doc__)


def wemap(sequences: Sequences, seed: int) -> tuple[list[str], Any]:
    model = jetools.train_wemap(sequences, min_count=1, seed=seed, resources=ONE_THREAD)
    return model.words, model.vectors


def skip_gram(epochs: int) -> Trainer:
    def train(sequences: Sequences, seed: int) -> tuple[list[str], Any]:
        options = {"window": WINDOW, "min_count": 1, "workers": 1, "seed": seed, "epochs": epochs}
        vectors = gensim.models.Word2Vec(sequences, sg=1, **options).wv
        return vectors.index_to_key, vectors.vectors

    return train


TRAINERS = {"wemap": wemap, "gensim": skip_gram(5), "gensim-30": skip_gram(30)}
tools_option = click.option(
    "--tool", "tools", type=click.Choice(list(TRAINERS)), multiple=True, default=list(TRAINERS)
)


def timed(train: Trainer, sequences: Sequences, seed: int) -> tuple[list[str], Any, float]:
    began = time.process_time()
    items, vectors = train(sequences, seed)
    return items, unit_rows(vectors), time.process_time() - began


def hit_rate(histories: Sequences, items: list[str], scores_of: Callable[[int], Any]) -> float:
    """How often a user's last item is among the best unseen ones for the item before it."""
    ids, hits = {item: number for number, item in enumerate(items)}, 0
    for *earlier, wanted in histories:
        scores = scores_of(ids[earlier[-1]])
        scores[[ids[item] for item in earlier]] = -np.inf
        hits += ids.get(wanted, -1) in np.argpartition(-scores, TOP)[:TOP]
    return 100 * hits / len(histories)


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


@main.command("next-item")
@click.argument("names", nargs=-1)
@tools_option
@seeds_option
@click.pass_obj
def next_item(
    study: Study, names: Sequence[str], tools: Sequence[str], seeds: Sequence[int]
) -> None:
    """Hit rate at 10, with each user's last item held out."""

    def measure(name: str) -> None:
        lines = (study.data / f"eval/items/{name}.txt").read_text().splitlines()
        histories = [line.split()[1:] for line in lines]
        known = [history[:-1] for history in histories]

        def run(tool: str, seed: int) -> dict[str, float]:
            items, rows, seconds = timed(TRAINERS[tool], known, seed)
            return {"hits": hit_rate(histories, items, lambda n: rows @ rows[n]), "CPU s": seconds}

        items = sorted({item for sequence in known for item in sequence})
        counts = pair_counts(known, items)
        hits = hit_rate(histories, items, lambda n: counts[n].toarray()[0])
        click.echo(f"{name}, raw pair counts: hits {hits:.4g}")
        for tool in tools:
            show_means(f"{name}, {tool}", (run(tool, seed) for seed in seeds))

    for name in names or ("Beauty", "LastFM"):
        measure(name)


@main.command()
@tools_option
@seeds_option
@click.pass_obj
def graph(study: Study, tools: Sequence[str], seeds: Sequence[int]) -> None:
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
        nodes, rows, seconds = timed(
            TRAINERS[tool], [walks[n] for n in random.permutation(len(walks))], seed
        )
        labels = [classes[node] for node in nodes]
        # The nodes are sorted, so that every tool is scored on the same splits.
        order, splits = np.argsort(nodes), ShuffleSplit(5, test_size=0.2, random_state=seed)
        probe = LogisticRegression(C=10, max_iter=1000)
        scores = cross_val_score(probe, rows[order], np.array(labels)[order], cv=splits)
        return {"accuracy": 100 * float(scores.mean()), "CPU s": seconds}

    for tool in tools:
        show_means(f"Wiki, {tool}", (run(tool, seed) for seed in seeds))


if __name__ == "__main__":
    main()
