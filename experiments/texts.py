"""Vectors for sentences, from `embed`."""

import csv

import numpy as np

import jetools
from experiments.study import Rows, Study


def tickets(study: Study) -> Rows:
    """Banking77 by the nearest training ticket, with a model of those tickets."""

    def read(name: str) -> tuple[list[str], list[str]]:
        with (study.data / f"eval/classify/banking77/{name}.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        return [row["text"] for row in rows], [row["category"] for row in rows]

    (stored, intents), (asked, wanted) = read("train"), read("test")

    def run(tool: str, seed: int) -> dict[str, float]:
        model = jetools.load(study.train(tool, "tickets", seed, study.corpus("tickets", stored)))
        nearest = (model.embed(asked) @ model.embed(stored).T).argmax(axis=1)
        return {"accuracy": float((np.array(intents)[nearest] == np.array(wanted)).mean())}

    for tool in "wemap", "ste":
        yield tool, [run(tool, seed) for seed in study.seeds]


def sentences(study: Study) -> Rows:
    """The STS Benchmark, with a model of the whole Wikipedia sample."""

    def run(seed: int) -> dict[str, float]:
        files = ["sts/sts-dev.csv", "sts/sts-test.csv"]
        rows = study.scores(jetools.StsTask(), study.wikipedia("wemap", seed), files)
        return {f"{row['dataset']} {row.get('baseline', 'ours')}": row["value"] for row in rows}

    yield "wemap", list(map(run, study.seeds))
