"""The exact law of one problem's ŵ, as a mixture of denoisers."""

import math
from typing import NamedTuple

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.fitted import LEFT_OUT_ERROR
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.panels import NOTHING, Units
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import Floats
from boundcalc.prediction.denoisers.base import Denoiser
from boundcalc.prediction.denoisers.ridge import RidgeDenoiser
from boundcalc.prediction.denoisers.threshold import ThresholdDenoiser
from boundcalc.prediction.fixed_point import FixedPoint, fixed_point_of
from boundcalc.prediction.law.box import proved_box
from boundcalc.prediction.law.density import CERTAIN, Density, Uncertainty
from boundcalc.prediction.law.lasso import ENORMOUS, TiltedLasso
from boundcalc.prediction.law.nodes import Nodes
from boundcalc.prediction.law.ridge import TiltedRidge
from boundcalc.prediction.law.tilted import Tilted

FAMILIES: dict[type[Denoiser], type[Tilted]] = {
    RidgeDenoiser: TiltedRidge,
    ThresholdDenoiser: TiltedLasso,
}
MOST_SAMPLES = 10**12  # K holds −ρn, so beyond this the charge for its rounding can swamp it
_HESSIAN = np.array([[4, 5, 7], [5, 6, 8], [7, 8, 9]])  # its rows in `Density.exponent`
_BEYOND_FLOATS = "the sizes in this problem are too far apart for the exact law in floats"


class NormalApproximation(NamedTuple):
    """The law near the prediction. It only tells a scan where to start."""

    excess: float
    deviation: float  # of the excess
    widths: Floats  # of the peak, in log γ and the log scale
    drift: Floats  # of the peak, for each unit of the excess


class Mixture:
    """The law for the fixed point's estimator, and a Σ between `floor` and `ceiling`.

    Outside `box` lies a chance of at most `EVENTS` times η, and `log_level` is log η.
    """

    def __init__(
        self,
        fixed_point: FixedPoint,
        floor: Spectrum,
        ceiling: Spectrum,
        log_level: float,
        *,
        nodes: Nodes | None = None,
        uncertainty: Uncertainty = CERTAIN,
    ) -> None:
        if fixed_point.n > MOST_SAMPLES:
            raise ComputationError(_BEYOND_FLOATS)
        self.fixed_point, self.units, self.uncertainty = fixed_point, fixed_point.units, uncertainty
        self.box = proved_box(fixed_point, floor, ceiling, log_level)
        self.centre = np.clip([fixed_point.log_level, fixed_point.log_scale], *self.box.T)
        # The smallest variances were merged, which is exact only far above them.
        is_too_low = self.box[0, 0] < -100 or self.box[1, 0] < self.units.log_dust + 60
        if is_too_low or self.box.max() > 1000:
            raise ComputationError(_BEYOND_FLOATS)
        self.nodes = nodes or Nodes.of(floor, self.units, self.box[1, 0])
        points = self.nodes.points
        has_signal = points.log_signals > NOTHING / 4
        if points.log_counts.max() > 1e100 or (points.log_counts[has_signal] > ENORMOUS).any():
            raise ComputationError(_BEYOND_FLOATS)

    def density(self, kind: type[Density] = Density) -> Density:
        """A new one for each use, since its nodes are refined as it is used."""
        fixed_point = self.fixed_point
        return kind(
            FAMILIES[type(fixed_point.denoiser)],
            self.nodes,
            fixed_point.n,
            float(fixed_point.sigma**2 / self.units.energy),
            fixed_point.equations.log_penalty,
            self.uncertainty,
        )

    def near_prediction(self, density: Density) -> NormalApproximation:
        """From the linearised equations, and the covariance of their residuals."""
        typical_tilts = -np.eye(3) / math.sqrt(density.n)
        density.refine(np.tile(self.centre[:, None], 3), typical_tilts, 0)
        log_count = max(float(self.nodes.points.log_counts.max()), 1)
        steps = 0.5 / 4.0 ** np.arange(math.log(density.n**0.5 * log_count, 4) + 3)
        places = self.centre[:, None] + np.hstack([np.zeros((2, 1)), np.kron(np.eye(2), steps)])
        untilted = np.outer([-1 / (density.n + 1), 0, 0], np.ones(places.shape[1]))
        rows, squared_gamma = density.exponent(places, untilted, 0), math.exp(2 * self.centre[0])
        excess = squared_gamma * rows[1, 0]
        rows[1] -= excess * np.exp(-2 * places[0])
        # The limits on the tilts act like further variance.
        largest_tau = density.largest_tau(self.centre[1:], np.zeros(1))[0]
        covariance = rows[_HESSIAN, 0] * (1 + 1e-9 * np.eye(3)) + np.diag(
            [largest_tau**-2, 1, 0.25]
        )
        whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        residuals = (whitening @ (rows[1:4, 1:] - rows[1:4, :1])).reshape(3, 2, -1)
        # In each direction, the longest step that moves the residuals by less than a deviation.
        chosen = np.argmax(np.linalg.norm(residuals, axis=0) < 1, axis=1)
        slopes = residuals[:, [0, 1], chosen]
        widths = np.minimum(steps[chosen] / np.linalg.norm(slopes, axis=0), 0.5)
        drift = np.linalg.lstsq(slopes, whitening[:, 0])[0]
        deviation = squared_gamma / np.linalg.norm(whitening[:, 0] - slopes @ drift)
        return NormalApproximation(
            excess, float(deviation), widths, drift * steps[chosen] / squared_gamma
        )


def _uncertainty(instance: Instance, units: Units) -> Uncertainty:
    floor, ceiling = instance.floor, instance.ceiling
    noise = 2 * LEFT_OUT_ERROR if instance.left_out else 0.0
    if floor is ceiling:
        return Uncertainty(noise, instance.variance_error)
    trace = ceiling.split(0).power_sum(1).ends[1] - floor.split(0).power_sum(1).ends[0]
    energy = ceiling.signal_energy * (1 + 1e-13) - floor.signal_energy
    return Uncertainty(noise, 0, float(trace / units.variance), float(energy / units.energy))


def mixture_of(instance: Instance, denoiser: Denoiser, log_level: float) -> Mixture:
    floor, ceiling = instance.floor, instance.ceiling
    fixed_point = fixed_point_of(instance, denoiser, floor)
    uncertainty = _uncertainty(instance, fixed_point.units)
    return Mixture(fixed_point, floor, ceiling, log_level, uncertainty=uncertainty)
