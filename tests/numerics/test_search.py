import math

import pytest

from boundcalc.numerics.search import root
from boundcalc.prediction.local.exclusion import _minimum_near_grid


@pytest.mark.parametrize("start", [-50, 0, 1.2, 400])
def test_a_root_is_approached_from_above(start):
    assert 0 <= root(lambda x: x**3 - 2, start, 0, -1e3, 1e3) ** 3 - 2 <= 1e-13


def test_a_root_at_a_jump_or_beside_nan_is_on_the_safe_side():
    for below in (-1.0, math.nan):
        assert 3 <= root(lambda x, y=below: 1.0 if x >= 3 else y, 0, 1, -9, 9) < 3 + 1e-12


def test_a_root_out_of_range():
    assert root(lambda x: x - 5, 0, 1, -1, 1) is None
    assert root(lambda x: x + 5, 0, 1, -1, 1) == -1


def test_minima():
    assert _minimum_near_grid(lambda x: math.exp(x) - 2 * x, [-3, 0, 4], 1e-7) == pytest.approx(
        math.log(2), 1e-5
    )
