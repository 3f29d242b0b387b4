"""WordNet as a prior, against retrofitting."""

import sys
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import jetools
from benchmarks.measure import ROOT
from experiments.study import ONE_THREAD, Rows, Study
from jetools.runtime.arrays import unit_rows
from jetools.vectors.table import WordVectors
from jetools.wemap.links import Links
from jetools.wemap.training.lexicon import read_links

SETS = {"SimLex": "similarity/EN-SIMLEX-999.txt", "SimVerb": "similarity/EN-SimVerb-3500.txt"}
# Retrofitting's pull towards synonyms and push from antonyms, and its sweeps.
STRENGTHS, SWEEPS = ((0.5, 0.3), (1.0, 0.5)), 5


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
    return study.corpus(f"{name}-unlinked", kept)


def wordnet(study: Study) -> Rows:
    """WordNet's synonyms and antonyms, on all of the Wikipedia sample."""
    files = synonyms, antonyms = study.folder / "synonyms.txt", study.folder / "antonyms.txt"
    study.run(antonyms.name, sys.executable, ROOT / "bin/wordnet_lexicon.py", study.wordnet, *files)
    options = "--lexicon", synonyms, "--antonyms", antonyms
    runs: dict[str, list[dict[str, float]]] = {}
    for seed in study.seeds:
        plain = jetools.load(study.wikipedia("wemap", seed))
        guided = jetools.load(study.wikipedia("wemap", seed, "-wordnet", *options))
        links = [read_links(path, plain.vocabulary, ONE_THREAD) for path in files]
        unlinked = {name: write_unlinked(study, plain, links, name) for name in SETS}
        models = {"no lexicon": plain, "as a prior": guided}
        models |= {f"retrofitted {pair}": retrofitted(plain, links, *pair) for pair in STRENGTHS}
        for name, model in models.items():
            runs.setdefault(name, []).append(scores(study, model, unlinked))
    yield from runs.items()
