"""The STE paper's Tables 5 and 6, with --published on 20 Newsgroups."""

import json
from pathlib import Path
from typing import Any

import numpy as np

import jetools
from experiments.study import ONE_THREAD, Rows, Study
from experiments.topics import nmi

PUBLISHED = ("--published", "--dim", 400, "--tokenizer", "words", "--stopwords", "english")
# The options that docs/ste.md gives for the paper's full budget.
FULL_BUDGET = (
    *("--epochs", 15, "--inner-iterations", 15, "--learning-rate", 0.025, "--negative", 8),
    *("--no-shared-negatives", "--fixed-window", "--sample", 0, "--prune", 0),
)
# The full budget is affordable only on the first words of a few posts of unlike groups.
FEW_GROUPS = ("rec.sport.hockey", "sci.crypt", "soc.religion.christian", "comp.graphics")
FEW_POSTS, FIRST_WORDS = 1000, 150
Posts = tuple[list[str], Any]


def train(study: Study, name: str, training: Posts, *options: object) -> Path:
    """A model with a topic for each group. It takes long, so a stopped run goes on."""
    corpus, topics = study.corpus(name, training[0]), len(set(training[1]))
    resumably = "--checkpoint", f"{name}.checkpoint", "--resume"
    model = study.train(
        "ste", name, 0, corpus, *PUBLISHED, "--topics", topics, *options, *resumably
    )
    (study.folder / f"{name}.checkpoint").unlink(missing_ok=True)
    return model


def scores(study: Study, model: Path, training: Posts, test: Posts) -> dict[str, float]:
    """Table 6's measures and NMI on the test posts. The top bigrams go beside the model."""
    split = model.with_suffix(".split")
    split.mkdir(exist_ok=True)
    for part, posts in ("train", training), ("test", test):
        rows = ({"label": group, "text": text} for text, group in zip(*posts, strict=True))
        (split / f"news-{part}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    bigrams = (", ".join(topic.bigrams) + "\n" for topic in jetools.topics(model, top=10))
    model.with_suffix(".bigrams").write_text("".join(bigrams), "utf-8")
    found = jetools.evaluate(
        jetools.ClassifyTask(baseline=False), model, split, resources=ONE_THREAD
    )
    agreement = nmi(model, study.corpus("unseen", test[0]), test[1])
    return {score.metric: score.value for score in found} | {"NMI": agreement}


def published(study: Study) -> Rows:
    """Both variants on all posts, with one seed."""
    training, test = study.posts("train"), study.posts("test")
    for variant in "same", "diff":
        model = train(study, f"published-{variant}", training, "--variant", variant)
        yield variant, [study.cost(model) | scores(study, model, training, test)]


def full_budget(study: Study) -> Rows:
    """STE-Same with 15 x 15 iterations and no subsampling, beside the usual schedule."""

    def few(split: str) -> Posts:
        texts, groups = study.posts(split)
        chosen = np.random.default_rng(0).permutation(np.flatnonzero(np.isin(groups, FEW_GROUPS)))
        chosen = chosen[:FEW_POSTS]
        return [" ".join(texts[n].split()[:FIRST_WORDS]) for n in chosen], groups[chosen]

    training, test = few("train"), few("test")
    for name, options in ("usual", ()), ("full", FULL_BUDGET):
        model = train(study, f"{name}-budget", training, "--variant", "same", *options)
        yield name, [study.cost(model) | scores(study, model, training, test)]
