import numpy as np
from scipy import stats

from boundcalc.studies.estimates import quantile_interval


def interval(values, delta):
    return quantile_interval(values, np.zeros(len(values), bool), delta=delta)


def test_the_interval_is_the_textbook_pair_of_order_statistics():
    values = np.random.default_rng(0).permutation(400) + 1.0
    expected = stats.quantile_test(values, p=0.95).confidence_interval(0.95)
    assert interval(values, 0.05) == tuple(expected)


def test_too_few_trials_give_no_interval():
    # The largest of N lies above the quantile with probability 1 − 0.95^N, which is 0.975 at 71.9.
    assert interval(np.arange(71.0), 0.05) is None
    assert interval(np.arange(72.0), 0.05)[1] == 71


def test_failed_trials_may_have_been_the_largest():
    values = np.where(np.arange(400) < 15, np.nan, np.arange(400.0))
    assert quantile_interval(values, np.isnan(values), delta=0.05) is None
    assert interval(values, 0.05) == interval(np.arange(400.0), 0.05)
