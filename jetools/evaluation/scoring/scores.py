"""Turns what a model did on each item into scores with coverage and bootstrap intervals."""

import dataclasses
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jetools.evaluation.scoring.resampling import LEVEL, Units, resample
from jetools.evaluation.scoring.statistics import Statistic, mean
from jetools.evaluation.settings import Bootstrap, Task
from jetools.models import Model
from jetools.runtime.arrays import AnyArray, Counts, Doubles
from jetools.runtime.errors import JetoolsError
from jetools.runtime.messages import counted, warn

Flags = NDArray[np.bool_]


@dataclasses.dataclass(frozen=True)
class Measure:
    """One model's outcome on each item of a data set, and the statistic that sums them up.

    `outcomes` has a value or a row for every item, covered or not. `labels` tell apart the rows
    of one metric, such as {"section": "family"}; `details` are further facts about the row.
    Both become JSON keys. `coverage` is (covered, total), for a task that scores every item,
    covered or not. `paired` is False if each model has items of its own, as with topics.
    `guessed` marks the items with a word whose vector is a guess, where guessing was asked for.
    `units` are what the bootstrap draws, if the items are not independent.
    """

    dataset: str
    metric: str
    outcomes: AnyArray
    covered: Flags | None = None
    statistic: Statistic = mean
    labels: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    details: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    coverage: tuple[int, int] | None = None
    paired: bool = True
    guessed: Flags | None = None
    units: Units | None = None

    @property
    def key(self) -> tuple[Any, ...]:
        return (self.dataset, self.metric, *self.labels.items())

    @property
    def is_baseline(self) -> bool:
        """Such a row does not use the model, so it is not compared with another model's."""
        return "baseline" in self.labels


Measurer = Callable[[Model], list[Measure]]


@dataclasses.dataclass(frozen=True)
class Comparison:
    """The other model's value on the same items, and ours minus that, with its 95% interval."""

    against: float
    difference: float
    difference_low: float | None = None
    difference_high: float | None = None
    p_value: float | None = None
    significant: bool | None = None
    against_model: str | None = None


@dataclasses.dataclass(frozen=True)
class Score:
    """`value` is over `covered` of the `total` items; `low` to `high` is its 95% interval.

    Under --unseen guess, `guessed` of the covered items rest on a guessed vector.
    """

    task: str
    dataset: str
    metric: str
    value: float
    covered: int
    total: int
    low: float | None = None
    high: float | None = None
    labels: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    details: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    comparison: Comparison | None = None
    model: str | None = None
    guessed: int | None = None

    def as_dict(self) -> dict[str, Any]:
        """The row as `--json` prints it."""
        row = dataclasses.asdict(self)
        for nested in ("labels", "details", "comparison"):
            row.update(row.pop(nested) or {})
        if self.guessed is None:
            del row["guessed"]
        return row


@dataclasses.dataclass(frozen=True)
class _Estimate:
    """`values` has a row for each model, and one for the difference of two.

    A row has the value itself, and then its value on each resample.
    """

    measure: Measure
    values: Doubles
    covered: int
    total: int
    guessed: int | None = None


def score_measures(
    task: Task,
    measures: Sequence[Measure],
    others: Sequence[Measure] | None = None,
    bootstrap: Bootstrap | None = None,
    models: Sequence[str] = (),
) -> list[Score]:
    """With `others`, another model's measures, only the items that both cover count.

    `models` names them. A row with no score is left out; a data set with none is an error.
    """
    counterparts = {other.key: other for other in others or () if not other.is_baseline}
    if others is not None:
        _warn_of_unpaired(measures, counterparts)
    sides = [[m, counterparts[m.key]] if m.key in counterparts else [m] for m in measures]
    attempts = [_estimate(side, bootstrap or Bootstrap()) for side in sides]
    estimates = [e for e in attempts if np.isfinite(e.values[:, 0]).all()]
    scored = {estimate.measure.dataset for estimate in estimates}
    for attempt in attempts:
        if attempt.measure.dataset not in scored:
            raise _no_score(attempt)
    averaged = [e for e in estimates if e.measure.metric == task.averaged and not e.measure.labels]
    if len(averaged) > 1:
        estimates.append(_mean_of(averaged))
    return [_score(task, estimate, *models) for estimate in estimates]


def _warn_of_unpaired(measures: Sequence[Measure], counterparts: Mapping[Any, Measure]) -> None:
    alone = dict.fromkeys(
        m.metric for m in measures if not (m.key in counterparts or m.is_baseline)
    )
    if alone:
        warn(f"the other model has no counterpart to some rows of {', '.join(alone)}.")


def _no_score(attempt: _Estimate) -> JetoolsError:
    dataset, items = attempt.measure.dataset, counted(attempt.total, "item")
    who = "the model covers" if len(attempt.values) == 1 else "both models cover"
    if attempt.covered:
        return JetoolsError(
            f"{dataset}: {who} {attempt.covered:,} of its {items}, too few or too alike to give "
            f"{attempt.measure.metric} a value. Use a larger data set or vocabulary."
        )
    return JetoolsError(
        f"{dataset}: {who} none of its {items}. Check that the language is the same, and that "
        "the vocabulary is large enough."
    )


def _estimate(sides: Sequence[Measure], bootstrap: Bootstrap, stream: int = 0) -> _Estimate:
    """`sides` has one measure, or one for each of two models. Paired ones share their resamples."""
    if len(sides) > 1 and not sides[0].paired:
        apart = [_estimate([side], bootstrap, place) for place, side in enumerate(sides)]
        values = np.vstack(np.broadcast_arrays(*(estimate.values for estimate in apart)))
        return dataclasses.replace(apart[0], values=_with_difference(values))
    total = len(sides[0].outcomes)
    covered = np.ones(total, np.bool_)
    for side in sides:
        if side.covered is not None:
            covered &= side.covered
    coverage = min(side.coverage or (int(covered.sum()), total) for side in sides)
    if not (coverage[0] and covered.any()):
        return _Estimate(sides[0], np.full((len(sides), 1), np.nan), 0, coverage[1])
    tables = [np.asarray(s.outcomes, np.float64).reshape(total, -1)[covered] for s in sides]
    units = None if sides[0].units is None else sides[0].units[covered]

    def statistics(items: Counts, weights: Doubles) -> Doubles:
        found = [s.statistic(table[items], weights) for s, table in zip(sides, tables, strict=True)]
        return _with_difference(np.array(found))

    # Seeded by name, so that a row is the same whichever other data sets are scored with it.
    name = zlib.crc32(sides[0].dataset.encode(errors="replace"))
    generator = np.random.default_rng([bootstrap.seed, name, stream])
    with np.errstate(invalid="ignore", divide="ignore"):
        values = resample(statistics, np.hstack(tables), units, bootstrap.resamples, generator)
    marks = [side.guessed for side in sides if side.guessed is not None]
    guessed = int((np.any(marks, axis=0) & covered).sum()) if marks else None
    return _Estimate(sides[0], values, *coverage, guessed)


def _with_difference(values: Doubles) -> Doubles:
    return np.vstack([values, values[0] - values[1]]) if len(values) > 1 else values


def _mean_of(parts: Sequence[_Estimate]) -> _Estimate:
    return _Estimate(
        Measure("mean", parts[0].measure.metric, np.empty(0)),
        np.mean([part.values for part in parts], axis=0),
        sum(part.covered for part in parts),
        sum(part.total for part in parts),
        None if parts[0].guessed is None else sum(part.guessed or 0 for part in parts),
    )


def _score(
    task: Task, estimate: _Estimate, model: str | None = None, other: str | None = None
) -> Score:
    measure, ours = estimate.measure, estimate.values[0]
    return Score(
        task.name,
        measure.dataset,
        measure.metric,
        float(ours[0]),
        estimate.covered,
        estimate.total,
        *_interval(ours[1:]),
        measure.labels,
        measure.details,
        _compare(estimate.values, other) if len(estimate.values) > 1 else None,
        model,
        estimate.guessed,
    )


def _compare(values: Doubles, other: str | None) -> Comparison:
    _, theirs, differences = values
    plain = Comparison(float(theirs[0]), float(differences[0]), against_model=other)
    drawn = differences[1:][np.isfinite(differences[1:])]
    if not len(drawn):
        return plain
    tail = min(int((drawn <= 0).sum()), int((drawn >= 0).sum()))
    # Two-sided. Adding 1 keeps a finite number of resamples from giving a p-value of 0.
    p_value = min(1.0, 2 * (tail + 1) / (len(drawn) + 1))
    return Comparison(
        plain.against, plain.difference, *_interval(drawn), p_value, p_value < LEVEL, other
    )


def _interval(drawn: Doubles) -> tuple[float | None, float | None]:
    defined = drawn[np.isfinite(drawn)]
    if not len(defined):
        return None, None
    low, high = np.quantile(defined, [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)
