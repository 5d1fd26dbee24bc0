"""The soft threshold's sums in plain floats, against quadrature and against the arrays."""

import math

import mpmath
import numpy as np
import pytest

import boundcalc
from boundcalc.model.instance import Instance
from boundcalc.prediction.denoisers.base import Sums
from boundcalc.prediction.denoisers.threshold import FewSums, ThresholdDenoiser, _overshoots_of_one
from boundcalc.prediction.fixed_point import FixedPoint


@pytest.mark.parametrize("a", [0, 0.7, 5.9, 6.01, 9, 40, 130.5, 1e4, 1e9])
def test_the_moments_of_an_overshoot_are_their_integrals(a):
    unit = 1 / max(a, 1)
    for k, found in enumerate(_overshoots_of_one(a, 1.0)):
        integral = mpmath.quad(
            lambda x, k=k: x**k * mpmath.exp(-a * unit * x - (unit * x) ** 2 / 2), [0, 5, 30, 200]
        )
        expected = integral * unit ** (k + 1) / math.sqrt(2 * math.pi)
        assert found == pytest.approx(float(expected), rel=1e-8 if a < 6 else 1e-12, abs=0)


@pytest.mark.parametrize(
    ("spectrum", "signal"),
    [
        ("5: 1; exp(10^12): 10^-12", "5: 1"),
        ("3: 100; 20: 1; 60: 1/100; 10^5: 10^-6", "2: 30; 10: 1/10; 500: 1/1000"),
        ("10^4: 1", "4: 1/2"),
    ],
)
def test_floats_and_arrays_give_the_same_sums(spectrum, signal):
    instance = Instance(boundcalc.problem(spectrum=spectrum, signal=signal, n=50, norm="l1"))
    fixed_point = FixedPoint(instance.spectrum, 50, 1, ThresholdDenoiser())
    few = fixed_point.coordinates.fine
    assert isinstance(few, FewSums)
    arrays = Sums(few.denoiser, few.points)
    step = arrays.step(fixed_point.log_scale, fixed_point.log_level)
    for shift, level in np.random.default_rng(0).uniform(-4, 4, (40, 2)).tolist():
        for fixed in (-1, math.log(64.5), math.inf):
            place = fixed_point.log_scale + step * shift, fixed_point.log_level + level, fixed
            assert few.at(*place) == pytest.approx(arrays.at(*place), rel=1e-7, abs=1e-12)
