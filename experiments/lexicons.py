"""Measures WordNet as a prior, against retrofitting, for docs/results.md."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy.sparse import csr_array

import jetools
from experiments.study import ONE_THREAD, Study, seeds_option, show_means, study_group
from jetools.runtime.arrays import unit_rows
from jetools.vectors.table import WordVectors
from jetools.wemap.links import Links
from jetools.wemap.training.lexicon import read_links

SETS = {"SimLex": "similarity/EN-SIMLEX-999.txt", "SimVerb": "similarity/EN-SimVerb-3500.txt"}
# Retrofitting's pull towards synonyms and push from antonyms, and its sweeps.
STRENGTHS, SWEEPS = ((0.5, 0.3), (1.0, 0.5)), 5

main = study_group(__doc__)


def retrofitted(
    model: jetools.Model, links: list[Links], pull: float, push: float
) -> jetools.Model:
    """Each unit vector plus its synonyms' mean, less its antonyms' (after Faruqui et al. 2015)."""
    trained = vectors = unit_rows(model.vectors.copy())
    related, opposite = (
        csr_array((one.weights, one.others, one.starts), (len(model),) * 2) for one in links
    )
    for _ in range(SWEEPS):
        means = [
            part @ vectors / np.maximum(part.sum(axis=1), 1e-9)[:, None]
            for part in (related, opposite)
        ]
        vectors = unit_rows(np.asarray(trained + pull * means[0] - push * means[1], np.float32))
    return jetools.Model(WordVectors(model.words, vectors), "word2vec")


def scores(study: Study, model: jetools.Model, unlinked: dict[str, Path]) -> dict[str, float]:
    pairs = jetools.SimilarityTask(split="report")
    found = {name: study.scores(pairs, model, data)[0]["value"] for name, data in SETS.items()}
    for name, path in unlinked.items():
        found[f"{name}, unlinked"] = study.scores(jetools.SimilarityTask(), model, [path])[0][
            "value"
        ]
    found["similarity"] = study.scores(pairs, model, "similarity")[-1]["value"]
    analogy = jetools.AnalogyTask(split="report", restrict=30_000)
    found["analogies"] = study.scores(analogy, model, "analogy/questions-words.txt")[0]["value"]
    return found


def write_unlinked(study: Study, model: jetools.Model, links: list[Links], name: str) -> Path:
    """The reported pairs of a set that neither file links."""

    def is_linked(line: str) -> bool:
        a, b = (model.vocabulary.ids.get(word, 0) for word in line.split()[:2])
        return any(b in one.others[one.starts[a] : one.starts[a + 1]] for one in links)

    lines = (study.data / "eval" / SETS[name]).read_text("utf-8").splitlines()
    kept = [
        line for line in jetools.SimilarityTask(split="report").select(lines) if not is_linked(line)
    ]
    return study.corpus(f"{name}-unlinked", kept).absolute()


@main.command()
@click.argument("wordnet_dir")
@seeds_option
@click.pass_obj
def wordnet(study: Study, wordnet_dir: str, seeds: Sequence[int]) -> None:
    """On all of the Wikipedia sample."""
    files = {name: study.folder / f"{name}.txt" for name in ("lexicon", "antonyms")}
    recipe = Path(__file__).parents[1] / "bin/wordnet_lexicon.py"
    subprocess.run([sys.executable, recipe, wordnet_dir, *files.values()], check=True)
    lists: dict[str, Any] = dict(files)
    runs: dict[str, list[dict[str, float]]] = {}
    for seed in seeds:
        counting = jetools.VocabSettings(tokenizer="words", min_count=10)
        training = study.parts(*range(7)), jetools.WemapSettings(seed=seed), counting
        plain = jetools.load(study.train(f"65m-{seed}", *training))
        guided = jetools.load(study.train(f"65m-wordnet-{seed}", *training, **lists))
        links = [read_links(path, plain.vocabulary, ONE_THREAD) for path in files.values()]
        unlinked = {name: write_unlinked(study, plain, links, name) for name in SETS}
        models = {"no lexicon": plain, "as a prior": guided}
        models |= {f"retrofitted {pair}": retrofitted(plain, links, *pair) for pair in STRENGTHS}
        for name, model in models.items():
            runs.setdefault(name, []).append(scores(study, model, unlinked))
    for name, found in runs.items():
        show_means(name, found)


if __name__ == "__main__":
    main()
