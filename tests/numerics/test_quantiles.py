import math

import mpmath
import numpy as np
import pytest
from scipy import stats

from boundcalc.numerics.quantiles import LOWER, UPPER, chi_square, least_singular_value


def log_mass_beyond(degrees, point, side):
    """By quadrature of the density in log x, from the point outwards."""
    with mpmath.workdps(70):
        shape, start = mpmath.mpf(degrees) / 2, mpmath.log(mpmath.mpf(point) / 2)

        def log_density(u):
            return shape * u - mpmath.exp(u) - mpmath.loggamma(shape)

        scale = side / (abs(shape - mpmath.exp(start)) + mpmath.sqrt(mpmath.exp(start)))
        mass = mpmath.quad(
            lambda s: mpmath.exp(log_density(start + s * scale) - log_density(start)),
            [0, 2, 8, 60],
            method="gauss-legendre",
            maxdegree=3,
        )
        return float(log_density(start) + mpmath.log(mass * abs(scale)))


@pytest.mark.parametrize("side", [UPPER, LOWER])
@pytest.mark.parametrize("degrees", [7, 10**5, 10**5 + 1, 10**10, 10**20, 10**30])
@pytest.mark.parametrize("log_level", [math.log(0.2), math.log(1e-6), -690.0, -5000.0])
def test_chi_square_is_safe_and_tight(degrees, log_level, side):
    # scipy's lower quantile at 1e10 degrees and 1e-6 has 3.3 times that mass below it.
    bound = chi_square(degrees, log_level, side)
    mass = log_mass_beyond(degrees, bound.value, side)
    assert mass <= log_level + 1e-9
    assert mass >= log_level - (10 if "Chernoff" in bound.method else 1e-4)


@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (10, 2), (50, 7), (30, 25)])
def test_least_singular_value_against_simulation(rows, columns):
    matrices = np.random.default_rng(0).standard_normal((4000, rows, columns))
    least = np.linalg.svd(matrices, compute_uv=False)[:, -1]
    for level in (0.02, 0.16):
        bound = float(least_singular_value(rows, columns, math.log(level)).value)
        assert np.sum(least < bound) <= stats.binom.isf(1e-4, len(least), level)
        assert bound > 0.7 * np.quantile(least, level) or columns == 25
