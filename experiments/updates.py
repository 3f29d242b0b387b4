"""An update with --init-from, against one training on all of the text."""

import jetools
from experiments.study import Rows, Study
from jetools.runtime.arrays import unit_rows

COMMONEST = 10_000


def updates(study: Study) -> Rows:
    """Part 06 onto part 00. Scores are on the items that both models cover."""

    def run(tool: str, seed: int) -> dict[str, float]:
        base = study.train(tool, "10m", seed, *study.parts(0))
        update = study.train(tool, "10m+5m", seed, *study.parts(6), "--init-from", base)
        whole = study.train(tool, "15m", seed, *study.parts(0, 6))
        found = study.cost(update) | {"its CPU s": study.cost(whole)["CPU s"]}
        for task, data, place in (
            (jetools.SimilarityTask(split="report"), "similarity", -1),
            (
                jetools.AnalogyTask(split="report", restrict=30_000),
                "analogy/questions-words.txt",
                0,
            ),
        ):
            row = study.scores(task, update, data, against=whole)[place]
            found |= {task.name: row["value"], f"its {task.name}": row["against"]}
        old, new = jetools.load(base), jetools.load(update)
        words = [old.words[word] for word in old.vocabulary.by_frequency[:COMMONEST].tolist()]
        before, after = (unit_rows(one.vectors_for(words).vectors) for one in (old, new))
        return found | {"cosine with the old": float((before * after).sum(axis=1).mean())}

    for tool in "wemap", "ste":
        yield tool, [run(tool, seed) for seed in study.seeds]
