import numpy as np
import pytest
from scipy.stats import binomtest, sem

from boundcalc.simulation.validation import coverage, summarise

VALUES = np.arange(1.0, 201)
NONE_FAILED = np.zeros(200, bool)


def check(threshold, values=VALUES, failed=NONE_FAILED, binding=True):
    return coverage(values, failed, threshold=threshold, delta=0.05, binding=binding)


def test_summary():
    summary = summarise(VALUES, NONE_FAILED, delta=0.05)
    assert (summary.mean, summary.quantile) == (100.5, 190)
    assert summary.stderr == pytest.approx(sem(VALUES))


@pytest.mark.parametrize(("trials", "quantile"), [(19, None), (20, 19)])
def test_a_quantile_needs_one_over_delta_trials(trials, quantile):
    assert summarise(VALUES[:trials], NONE_FAILED[:trials], delta=0.05).quantile == quantile


@pytest.mark.parametrize(
    ("violations", "verdict"),
    [
        (0, "covered"),
        (10, "covered"),
        (11, "inconclusive"),
        (23, "inconclusive"),
        (24, "contradicted"),
    ],
)
def test_the_binomial_test_is_exact(violations, verdict):
    found = check(200 - violations)
    assert (found.violations, found.verdict) == (violations, verdict)
    expected = binomtest(violations, 200, 0.05, alternative="greater").pvalue
    assert found.p_value == pytest.approx(expected)


def test_only_a_binding_test_contradicts():
    assert check(0, binding=False).verdict == "exceeded"


def test_a_run_too_short_to_fail_does_not_pass():
    assert check(1e9, VALUES[:19], NONE_FAILED[:19]).verdict == "inconclusive"


def test_failed_trials_are_never_dropped():
    failed = VALUES > 150
    found = check(1e9, np.where(failed, np.nan, VALUES), failed)
    assert (found.verdict, found.violations, found.quantile) == ("inconclusive", 0, None)


def test_empty_balls_are_counted_apart():
    found = check(195, np.where(VALUES <= 60, np.nan, VALUES))
    assert (found.empty, found.violations, found.quantile) == (60, 5, 190)
    assert check(1, np.full(200, np.nan)).verdict == "not-tested"
