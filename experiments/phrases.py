"""Measures what phrases and segmentation do to word vectors, for docs/results.md."""

import dataclasses
from collections.abc import Sequence

import click

import jetools
from experiments.study import ONE_THREAD, Study, seeds_option, show_means, study_group

WORDS = jetools.VocabSettings(tokenizer="unicode", min_count=10)

main = study_group(__doc__)


@main.command()
@click.argument("trainer", type=click.Choice(["wemap", "ste"]))
@seeds_option
@click.pass_obj
def english(study: Study, trainer: str, seeds: Sequence[int]) -> None:
    """Part 00 with its phrases, against the same without them, on the pairs that both cover."""
    corpus, listed = study.parts(0), study.folder / "phrases.tsv"
    jetools.phrases(
        corpus, listed, settings=jetools.PhraseSettings("unicode"), resources=ONE_THREAD
    )

    def run(seed: int) -> dict[str, float]:
        settings = (jetools.SteSettings if trainer == "ste" else jetools.WemapSettings)(seed=seed)
        plain = study.train(f"{trainer}-words-{seed}", corpus, settings, WORDS)
        counting = dataclasses.replace(WORDS, phrases=listed)
        joined = study.train(f"{trainer}-phrases-{seed}", corpus, settings, counting)
        task = jetools.SimilarityTask(split="report")
        mean = study.scores(task, joined, "similarity", against=plain)[-1]
        asked = study.scores(jetools.AnalogyTask(), joined, "analogy/questions-phrases.txt")[0]
        found = {"similarity": mean["value"], "without phrases": mean["against"]}
        return found | {"phrase analogies": asked["value"] or 0, "covered": asked["covered"]}

    show_means(trainer, map(run, seeds))


@main.command()
@seeds_option
@click.pass_obj
def japanese(study: Study, seeds: Sequence[int]) -> None:
    """The Japanese nouns, from text that ICU segments."""

    def run(seed: int) -> dict[str, float]:
        corpus = study.data / "corpora/jawiki.txt.xz"
        counting = jetools.VocabSettings(tokenizer="unicode")
        model = study.train(f"ja-{seed}", corpus, jetools.WemapSettings(seed=seed), counting)
        found: dict[str, float] = {}
        for unseen in "skip", "guess":
            [row] = study.scores(
                jetools.SimilarityTask(unseen=unseen), model, "japanese/score_noun.csv"
            )
            found |= {unseen: row["value"], f"{unseen}, of {row['total']}": row["covered"]}
        return found

    show_means("Japanese", map(run, seeds))


if __name__ == "__main__":
    main()
