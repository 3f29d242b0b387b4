import numpy as np
import pytest
from scipy import stats

from jetools.evaluation.scoring.scores import Measure, score_measures
from jetools.evaluation.scoring.statistics import spearman
from jetools.evaluation.settings import Bootstrap, SimilarityTask
from jetools.runtime.errors import JetoolsError

TASK = SimilarityTask()


def score(*measures, against=None, **bootstrap):
    return score_measures(TASK, measures, against, Bootstrap(**bootstrap))


def test_weighted_spearman_is_scipys_on_repeated_items():
    generator = np.random.default_rng(0)
    outcomes = generator.integers(8, size=(40, 2)).astype(float)
    weights = generator.integers(4, size=(6, 40)).astype(float)
    by_scipy = [stats.spearmanr(outcomes.repeat(row.astype(int), 0)).statistic for row in weights]
    assert spearman(outcomes, weights) == pytest.approx(by_scipy)


@pytest.mark.parametrize("draw", ["flags", "distinct values"])
def test_the_interval_of_a_mean_is_about_two_standard_errors(draw):
    values = np.random.default_rng(1).random(900)
    values = values < 0.3 if draw == "flags" else values
    (row,) = score(Measure("d", "m", values), resamples=2000)
    margin = 1.96 * values.std() / 30
    assert row.value == pytest.approx(values.mean())
    assert [row.value - row.low, row.high - row.value] == pytest.approx([margin] * 2, rel=0.1)


def test_an_interval_depends_on_the_seed_and_not_on_other_data_sets():
    first, second = (Measure(name, "m", np.arange(50.0)) for name in "ab")
    assert score(second) == score(first, second)[1:] != score(second, seed=1)
    assert score(second, resamples=0)[0].low is None


def test_pairing_finds_a_small_steady_gain_that_separate_samples_hide():
    base = np.random.default_rng(2).normal(size=200)
    verdicts = {}
    for paired in (True, False):
        ours, theirs = (Measure("d", "m", base + gain, paired=paired) for gain in (0.05, 0))
        comparison = score(ours, against=[theirs])[0].comparison
        assert comparison.difference == pytest.approx(0.05)
        verdicts[paired] = comparison.significant
    assert verdicts == {True: True, False: False}


def test_a_model_does_not_differ_from_itself():
    same = Measure("d", "m", np.arange(30.0))
    comparison = score(same, against=[same])[0].comparison
    assert (comparison.difference, comparison.p_value, comparison.significant) == (0, 1, False)


def test_a_comparison_uses_the_items_that_both_cover():
    ours = Measure("d", "m", np.array([9, 1, 3, 9]), np.array([1, 1, 1, 0], bool))
    theirs = Measure("d", "m", np.array([9, 0, 1, 9]), np.array([0, 1, 1, 1], bool))
    row = score(ours, against=[theirs])[0].as_dict()
    assert [row[key] for key in ("value", "against", "covered", "total")] == [2, 0.5, 2, 4]


def test_the_mean_row_weighs_data_sets_equally():
    small, large = Measure("a", "spearman", np.ones(2)), Measure("b", "spearman", np.zeros(8))
    last = score(small, large)[-1]
    assert (last.dataset, last.value, last.covered) == ("mean", 0.5, 10)


def test_no_coverage_is_an_error_but_an_uncovered_section_is_only_left_out():
    nothing = np.zeros(3, bool)
    section = Measure("d", "m", np.ones(3), nothing, labels={"section": "s"})
    assert len(score(Measure("d", "m", np.ones(3)), section)) == 1
    with pytest.raises(JetoolsError, match="d: the model covers none of its 3 items"):
        score(Measure("d", "m", np.ones(3), nothing))
    with pytest.raises(JetoolsError, match="too few or too alike"):
        score(Measure("d", "m", np.ones((3, 2)), statistic=spearman))
