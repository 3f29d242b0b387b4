"""The published WeMAP variants and GloVe at the paper's size of model, for docs/results.md."""

import functools
import json
from pathlib import Path
from typing import Any
from unittest import mock

import click
import numpy as np

import jetools
from experiments.study import ONE_THREAD, Study, study_group
from jetools.cooccur.stream import RecordWriter, open_records
from jetools.runtime.arrays import Doubles
from jetools.runtime.io.outputs import open_output
from jetools.runtime.threads import spans
from jetools.wemap.model import WemapModel
from jetools.wemap.training import trainer
from jetools.wemap.training.variances import estimate_variances

VARIANTS = ("glove", "wemap", "wemap1", "wemap2")
# The search for a rate starts here, and steps by the factor for as long as the score rises.
FIRST_RATES, RATE_FACTOR = {"sgd": 0.009, "adagrad": 0.1}, 3
# The first is the paper's. Rates are tuned at it, and all scores are on the items that it covers.
MIN_COUNTS = (500, 100)
# One record in so many is held out for the variances.
HELD_OUT_EVERY = 20

main = study_group(__doc__)
optimizer_argument = click.argument("optimizer", type=click.Choice(list(FIRST_RATES)))


def records(study: Study, min_count: int) -> Path:
    path, corpus = study.folder / f"records-{min_count}.bin", study.parts(*range(7))
    if not path.exists():
        vocab, counting = (
            path.with_suffix(".vocab"),
            jetools.VocabSettings(min_count, tokenizer="words"),
        )
        jetools.vocab(corpus, vocab, settings=counting, resources=ONE_THREAD)
        jetools.count_cooccurrences(corpus, path, vocab=vocab, resources=ONE_THREAD)
    return path


def train(study: Study, source: Path, label: str = "", **options: Any) -> Path | None:
    """None if the run diverges."""
    name = "-".join(map(str, [source.stem, *options.values(), label]))
    model, failed = (study.folder / f"{name}.{end}" for end in ("model", "diverged"))
    if not model.exists() and not failed.exists():
        settings = jetools.WemapSettings(dim=300, epochs=20, **options)
        try:
            jetools.train_wemap(source, model, settings=settings, resources=ONE_THREAD)
        except jetools.JetoolsError as error:
            if "diverged" not in str(error):
                raise
            failed.touch()
    return model if model.exists() else None


def scores(study: Study, model: Path, against: Path, split: str) -> list[dict[str, Any]]:
    """The rows of mean similarity and of Google's analogies, on the items that both cover."""
    pairs, questions = jetools.SimilarityTask(split=split), jetools.AnalogyTask(split=split)
    options: dict[str, Any] = {"against": against, "resamples": 1000 * (split == "report")}
    return [
        study.scores(pairs, model, "similarity", **options)[-1],
        study.scores(questions, model, "analogy/questions-words.txt", **options)[0],
    ]


@functools.cache
def tuning_score(study: Study, model: Path | None, reference: Path | None = None) -> float:
    if model is None:
        return -np.inf
    found = [row["value"] for row in scores(study, model, reference or model, "tune")]
    click.echo(f"{model.stem}: {np.round(found, 3)}", err=True)
    return float(np.mean(found))


def tuned(study: Study, variant: str, optimizer: str, **more: Any) -> tuple[Path, dict[str, Any]]:
    """The records and options that score best on the tuning fifth."""

    def options(step: int) -> dict[str, Any]:
        rate = float(f"{FIRST_RATES[optimizer] * RATE_FACTOR**step:.2g}")
        return {"variant": variant, "optimizer": optimizer, "learning_rate": rate, **more}

    def model(step: int, min_count: int = MIN_COUNTS[0]) -> Path | None:
        return train(study, records(study, min_count), **options(step))

    step = 0
    for direction in 1, -1:
        while tuning_score(study, model(step + direction)) >= tuning_score(study, model(step)):
            if direction > 0 and model(step) is None:
                break
            step += direction
    best = max(MIN_COUNTS, key=lambda count: tuning_score(study, model(step, count), model(step)))
    return records(study, best), options(step)


def show(study: Study, name: str, model: Path | None, against: Path | None) -> None:
    if model is None or against is None:
        raise click.ClickException(f"{name}: a run diverged")
    cells = [
        "{value:.1%} against {against:.1%}: {difference:+.1%} "
        "({difference_low:+.1%} to {difference_high:+.1%}) on {covered}".format(**row)
        for row in scores(study, model, against, "report")
    ]
    click.echo(f"{name}: similarity {cells[0]}; analogy {cells[1]}")


@main.command()
@optimizer_argument
@click.pass_obj
def ordering(study: Study, optimizer: str) -> None:
    """Each variant against GloVe, which is wemap1 without variances, and against none."""

    def best(variant: str, **more: Any) -> Path | None:
        source, options = tuned(study, variant, optimizer, **more)
        click.echo(f"{source.stem} {json.dumps(options)}")
        return train(study, source, **options)

    models = {variant: best(variant) for variant in VARIANTS}
    for variant in VARIANTS[1:]:
        show(study, f"{variant} against GloVe", models[variant], models["glove"])
    for variant in "wemap", "wemap2":
        fixed = best(variant, learn_variances=False)
        show(study, f"{variant} against no variances", models[variant], fixed)


def held_out_variances(study: Study, source: Path, options: dict[str, Any]) -> Doubles:
    """By frequency, from the residuals of records that a model without variances has not seen."""
    rest, held, random = source.with_stem(f"{source.stem}-rest"), [], np.random.default_rng(0)
    with open_records(source) as reader, open_output(rest) as output:
        writer = RecordWriter(output, reader.header)
        for chunk in reader.chunks():
            chosen = random.random(len(chunk)) < 1 / HELD_OUT_EVERY
            held.append(chunk[chosen])
            writer.write(chunk[~chosen])
        writer.finish()
    model = jetools.load(train(study, rest, **options, learn_variances=False) or "").trained
    assert isinstance(model, WemapModel)
    unseen, sums = np.concatenate(held), np.zeros((2, len(model.vocabulary)))
    for part in spans(len(unseen), 1 << 16):
        words, contexts, counts = (unseen[part][name] for name in ("word", "context", "value"))
        fitted = np.einsum("ij,ij->i", model.word_rows[words], model.context_rows[contexts])
        fitted += model.word_biases[words] + model.context_biases[contexts]
        np.add.at(sums[0], contexts, 1)
        np.add.at(sums[1], contexts, np.square(fitted - np.log(counts)))
    return estimate_variances(*sums[:, model.vocabulary.by_frequency])


@main.command("held-out")
@click.pass_obj
def held_out(study: Study) -> None:
    """`wemap` by AdaGrad with variances from held-out records, against none."""
    source, options = tuned(study, "wemap", "adagrad")
    variances = held_out_variances(study, source, options)
    with mock.patch.object(trainer, "estimate_variances", lambda *_: variances):
        model = train(study, source, "held-out", **options)
    source, options = tuned(study, "wemap", "adagrad", learn_variances=False)
    show(study, "held-out variances against none", model, train(study, source, **options))


if __name__ == "__main__":
    main()
