"""Measures subwords and text vectors, for docs/results.md."""

import csv
import itertools
import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

import jetools
from experiments.study import ONE_THREAD, Study, seconds, seeds_option, show_means, study_group
from jetools.runtime.arrays import unit_rows
from jetools.vectors.table import WordVectors

CORPORA = {
    "en5": ["wiki/part-06.txt.xz"],
    "en20": ["wiki/part-00.txt.xz", "wiki/part-01.txt.xz"],
    "de": ["dewiki.txt.xz"],
}
GERMAN_PAIRS = [
    *(f"german/wortpaare{size}.gold.pos.txt" for size in (350, 222)),
    *(f"german/{name}-german.txt" for name in ("wordsim353", "simlex")),
]
TYPOS = 3000

main = study_group(__doc__)


def tokens(study: Study, corpus: str) -> Path:
    if not (path := study.folder / f"{corpus}.tokens").exists():
        files = [study.data / "corpora" / name for name in CORPORA[corpus]]
        subprocess.run([sys.executable, "-m", "benchmarks.text", *files, "-o", path], check=True)
    return path


def fasttext(study: Study, corpus: str, window: int, seed: int) -> Path:
    """Skip-gram with 500,000 buckets. With under ten threads it leaves rows uninitialised."""
    model = study.folder / f"{corpus}-ws{window}-{seed}.bin"
    if not model.with_suffix(".cpu").exists():
        program, text = Path(os.environ["FASTTEXT_DIR"], "fasttext"), tokens(study, corpus)
        options = f"-ws {window} -seed {seed} -bucket 500000 -thread 12 -verbose 0".split()
        files = ["-input", str(text), "-output", str(model.with_suffix(""))]
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        subprocess.run([program, "skipgram", *files, *options], check=True)
        spent = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        model.with_suffix(".cpu").write_text(f"{spent:.1f}")
    return model


def gensim(study: Study, corpus: str, seed: int) -> Path:
    """Skip-gram, which has no subwords. Its unseen words get our guesses."""
    from gensim.models import Word2Vec

    model, text = study.folder / f"{corpus}-gensim-{seed}.bin", str(tokens(study, corpus))
    if not model.with_suffix(".cpu").exists():
        began = time.process_time()
        trained = Word2Vec(corpus_file=text, sg=1, window=10, sample=1e-4, workers=1, seed=seed)
        trained.wv.save_word2vec_format(str(model), binary=True)
        model.with_suffix(".cpu").write_text(f"{time.process_time() - began:.1f}")
    return model


def word_scores(
    study: Study, corpus: str, path: Path, split: str, side: str | None
) -> dict[str, float]:
    model = jetools.load(path, side=side)
    pairs = GERMAN_PAIRS if corpus == "de" else "similarity"
    similarity = study.scores(jetools.SimilarityTask(split=split, unseen="guess"), model, pairs)
    found = {"CPU s": seconds(path), "similarity": similarity[-1]["value"]}
    task = jetools.AnalogyTask(split=split, restrict=30_000)
    if corpus == "de":
        for name in "syntactic", "semantic_bm", "semantic_op":
            found[name] = study.scores(task, model, f"german/{name}.questions")[0]["value"]
        return found
    found["RW"] = next(row["value"] for row in similarity if "RW" in row["dataset"])
    found |= centred_scores(study, model, split)
    rows = study.scores(task, model, "analogy/questions-words.txt")
    by_section = {
        row.get("section", "all"): row["value"] for row in rows if row["metric"] == "accuracy"
    }
    found |= {f"{name} analogies": by_section[name] for name in ("all", "semantic", "syntactic")}
    return found | {"typos": typo_share(study, model, split)}


def centred_scores(study: Study, model: jetools.Model, split: str) -> dict[str, float]:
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
    scores = study.scores(jetools.SimilarityTask(split=split), centred, "similarity")
    rare = next(row["value"] for row in scores if "RW" in row["dataset"])
    return {"centred similarity": scores[-1]["value"], "centred RW": rare}


def typo_share(study: Study, model: jetools.Model, split: str) -> float:
    """How often a real misspelling that the model lacks has the intended word as its nearest."""
    pairs = [line.split("->") for line in study.lines("typos/codespell.txt.gz")]
    known = set(model.words)
    pairs = [p for p in pairs if p[0].isalpha() and p[0] not in known and p[1] in known]
    pairs = jetools.SimilarityTask(split=split).select(pairs)
    pairs = pairs[:: max(len(pairs) // TYPOS, 1)]
    guesses = model.vectors_for([wrong for wrong, _ in pairs], guess=True).vectors
    nearest = (guesses @ unit_rows(model.vectors.copy()).T).argmax(axis=1).tolist()
    return float(np.mean([model.words[n] == p[1] for n, p in zip(nearest, pairs, strict=True)]))


@main.command()
@click.argument("corpus", type=click.Choice(list(CORPORA)))
@click.argument("tool", type=click.Choice(["wemap", "sum", "ste", "fasttext", "gensim"]))
@click.option("--window", default=5, help="fastText's.")
@click.option("--split", default="report")
@seeds_option
@click.pass_obj
def words(
    study: Study, corpus: str, tool: str, window: int, split: str, seeds: Sequence[int]
) -> None:
    """Similarity on all pairs, analogies and typos. `sum` is WeMAP with --side sum."""

    def run(seed: int) -> dict[str, float]:
        text, counting = tokens(study, corpus), jetools.VocabSettings()
        if tool == "fasttext":
            model = fasttext(study, corpus, window, seed)
        elif tool == "gensim":
            model = gensim(study, corpus, seed)
        elif tool == "ste":
            model = study.train(
                f"{corpus}-ste-{seed}", text, jetools.SteSettings(seed=seed), counting
            )
        else:
            settings = jetools.WemapSettings(seed=seed)
            model = study.train(f"{corpus}-wemap-{seed}", text, settings, counting)
        return word_scores(study, corpus, model, split, "sum" if tool == "sum" else None)

    show_means(f"{corpus}, {tool}", map(run, seeds))


@main.command()
@seeds_option
@click.pass_obj
def tickets(study: Study, seeds: Sequence[int]) -> None:
    """Banking77 by the nearest training ticket. A typo drops a letter of the longest word."""

    def read(name: str) -> tuple[list[str], list[str]]:
        with (study.data / f"eval/classify/banking77/{name}.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        return [row["text"] for row in rows], [row["category"] for row in rows]

    def with_typo(text: str, random: np.random.Generator) -> str:
        word = max(text.split(), key=len)
        place = int(random.integers(1, max(len(word) - 1, 2)))
        return text.replace(word, word[:place] + word[place + 1 :], 1)

    (stored, intents), (asked, wanted) = read("train"), read("test")

    def run(kind: type[jetools.WemapSettings | jetools.SteSettings], seed: int) -> dict[str, float]:
        counting, random = jetools.VocabSettings(tokenizer="unicode"), np.random.default_rng(seed)
        corpus, settings = study.corpus("tickets", stored), kind(seed=seed)
        model = jetools.load(
            study.train(f"tickets-{kind.__name__}-{seed}", corpus, settings, counting)
        )
        rows, found = model.embed(stored), {}
        for name, texts in ("clean", asked), ("typo", [with_typo(text, random) for text in asked]):
            nearest = (model.embed(texts) @ rows.T).argmax(axis=1)
            found[name] = float((np.array(intents)[nearest] == np.array(wanted)).mean())
        return found

    for kind in jetools.WemapSettings, jetools.SteSettings:
        show_means(f"Banking77, {kind.__name__}", (run(kind, seed) for seed in seeds))


@main.command()
@seeds_option
@click.pass_obj
def sentences(study: Study, seeds: Sequence[int]) -> None:
    """STS Benchmark from all of the Wikipedia sample, and the speed of `embed` on its sentences."""
    rows = (study.data / "eval/sts/sts-train.csv").read_text("utf-8").split("\n")
    texts = [cell for row in rows for cell in row.split("\t")[5:7]] * 100

    def run(seed: int) -> dict[str, float]:
        counting = jetools.VocabSettings(tokenizer="words", min_count=10)
        settings = jetools.WemapSettings(seed=seed)
        model = study.train(f"65m-{seed}", study.parts(*range(7)), settings, counting)
        scores = study.scores(jetools.StsTask(), model, ["sts/sts-dev.csv", "sts/sts-test.csv"])
        corpus, began = study.corpus("sentences", texts), time.process_time()
        jetools.embed(model, corpus, os.devnull, resources=ONE_THREAD)
        speed = {"sentences/s": len(texts) / (time.process_time() - began)}
        return {f"{r['dataset']} {r.get('baseline', 'ours')}": r["value"] for r in scores} | speed

    show_means("STS Benchmark", map(run, seeds))


if __name__ == "__main__":
    main()
