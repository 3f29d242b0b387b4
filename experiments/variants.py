"""The published WeMAP variants and GloVe, at the paper's size of model."""

from pathlib import Path

import jetools
from experiments.study import Rows, Study

# Each variant's rate and minimum count. On the tuning fifth, rates were searched in steps of
# three, and the count is the better of 100 and the paper's 500.
TUNED = {
    "sgd": {
        "glove": (0.027, 500),
        "wemap": (0.009, 500),
        "wemap1": (0.027, 100),
        "wemap2": (0.001, 100),
    },
    "adagrad": {
        "glove": (0.9, 500),
        "wemap": (0.1, 500),
        "wemap1": (0.3, 500),
        "wemap2": (0.9, 500),
    },
}


def train(study: Study, optimizer: str, variant: str) -> Path:
    rate, min_count = TUNED[optimizer][variant]
    text = *study.parts(*range(7)), "--tokenizer", "words", "--min-count", min_count
    model = "--variant", variant, "--dim", 300, "--epochs", 20
    solver = "--optimizer", optimizer, "--learning-rate", rate
    return study.train("wemap", f"{variant}-{optimizer}", 0, *text, *model, *solver)


def gains(study: Study, model: Path, against: Path) -> dict[str, float]:
    """The gains and their 95% intervals, on the items that both models cover."""
    found = {}
    for task, data, place in (
        (jetools.SimilarityTask(split="report"), "similarity", -1),
        (jetools.AnalogyTask(split="report"), "analogy/questions-words.txt", 0),
    ):
        row = study.scores(task, model, data, resamples=1000, against=against)[place]
        for key in "against", "difference", "difference_low", "difference_high":
            found[f"{task.name} {key}"] = row[key]
    return found


def variants(study: Study) -> Rows:
    """Each variant against GloVe, with one seed."""
    for optimizer in TUNED:
        glove = train(study, optimizer, "glove")
        for name in "wemap", "wemap1", "wemap2":
            yield f"{name}, {optimizer}", [gains(study, train(study, optimizer, name), glove)]
