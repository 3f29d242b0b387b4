"""Word vectors from a small text, beside fastText's."""

import itertools
import os
from pathlib import Path

import numpy as np

import jetools
from benchmarks.jobs import fasttext_command
from experiments.study import Rows, Study
from jetools.runtime.arrays import unit_rows
from jetools.vectors.table import WordVectors

GERMAN_PAIRS = [
    *(f"german/wortpaare{size}.gold.pos.txt" for size in (350, 222)),
    *(f"german/{name}-german.txt" for name in ("wordsim353", "simlex")),
]
TYPOS = 3000
PAIRS = jetools.SimilarityTask(split="report", unseen="guess")
QUESTIONS = jetools.AnalogyTask(split="report", restrict=30_000)


def train(study: Study, tool: str, text: Path, seed: int) -> Path:
    if tool != "fastText":
        return study.train(tool, text.stem, seed, text, "--tokenizer", "whitespace")
    output = f"{text.stem}-fasttext-{seed}.bin"
    command = fasttext_command(os.environ["FASTTEXT_DIR"], text, output, cpus=1)
    return study.run(output, *command, "-seed", seed)


def with_peer(*tools: str) -> list[str]:
    return [*tools, *["fastText"] * ("FASTTEXT_DIR" in os.environ)]


def centred_scores(study: Study, model: jetools.Model) -> dict[str, float]:
    """Similarity once the mean unit vector is taken from every vector and every guess.

    Rare pairs are rated as more alike, so a direction that all guesses share raises RW unearned.
    """
    words = {
        w
        for path in (study.data / "eval/similarity").iterdir()
        for w in path.read_text("utf-8").lower().split()
    }
    looked_up = model.table.vectors_for(asked := sorted(words), ignore_case=True, guess=True)
    rows = (unit_rows(looked_up.vectors) - unit_rows(model.vectors).mean(axis=0))[looked_up.found]
    centred = jetools.Model(
        WordVectors(list(itertools.compress(asked, looked_up.found)), rows), "text"
    )
    scores = study.scores(jetools.SimilarityTask(split="report"), centred, "similarity")
    rare = next(row["value"] for row in scores if "RW" in row["dataset"])
    return {"centred similarity": scores[-1]["value"], "centred RW": rare}


def typo_share(study: Study, model: jetools.Model) -> float:
    """How often a real misspelling that the model lacks has the intended word as its nearest."""
    pairs = [line.split("->") for line in study.lines("typos/codespell.txt.gz")]
    known = set(model.words)
    pairs = [p for p in pairs if p[0].isalpha() and p[0] not in known and p[1] in known]
    pairs = PAIRS.select(pairs)
    pairs = pairs[:: max(len(pairs) // TYPOS, 1)]
    guesses = model.vectors_for([wrong for wrong, _ in pairs], guess=True).vectors
    nearest = (guesses @ unit_rows(model.vectors.copy()).T).argmax(axis=1).tolist()
    return float(np.mean([model.words[n] == p[1] for n, p in zip(nearest, pairs, strict=True)]))


def english(study: Study) -> Rows:
    """Similarity on all pairs, analogies and typos, from 5 million words."""

    def run(tool: str, seed: int) -> dict[str, float]:
        path = train(study, tool, study.tokens("english", study.parts(6)), seed)
        similarity = study.scores(PAIRS, model := jetools.load(path), "similarity")
        found = study.cost(path) | {"similarity": similarity[-1]["value"]}
        found["RW"] = next(row["value"] for row in similarity if "RW" in row["dataset"])
        found |= centred_scores(study, model)
        rows = study.scores(QUESTIONS, model, "analogy/questions-words.txt")
        right = {r.get("section", "all"): r["value"] for r in rows if r["metric"] == "accuracy"}
        found |= {f"{name} analogies": right[name] for name in ("all", "semantic", "syntactic")}
        return found | {"typos": typo_share(study, model)}

    for tool in with_peer("wemap", "ste"):
        yield tool, [run(tool, seed) for seed in study.seeds]


def german(study: Study) -> Rows:
    """Similarity on all pairs and analogies, from German Wikipedia."""

    def run(tool: str, seed: int) -> dict[str, float]:
        text = study.tokens("german", [study.data / "corpora/dewiki.txt.xz"])
        model = jetools.load(path := train(study, tool, text, seed))
        found = {"similarity": study.scores(PAIRS, model, GERMAN_PAIRS)[-1]["value"]}
        for name in "syntactic", "semantic_bm", "semantic_op":
            found[name] = study.scores(QUESTIONS, model, f"german/{name}.questions")[0]["value"]
        return study.cost(path) | found

    for tool in with_peer("wemap"):
        yield tool, [run(tool, seed) for seed in study.seeds]
