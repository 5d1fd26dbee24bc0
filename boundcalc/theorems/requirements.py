"""What a result may ask of a problem, apart from its numbers."""

from collections.abc import Callable
from dataclasses import dataclass

from boundcalc.geometry.base import Feature, Norm, body_of
from boundcalc.model.instance import Instance


@dataclass(frozen=True)
class Requirement:
    """`description` completes "it needs …". Where the requirement is not met, `evaluate` leaves
    the result out, unless it was asked for or `keeps_row` is set."""

    description: str
    is_met: Callable[[Instance], bool]
    keeps_row: bool = False

    def __str__(self) -> str:
        return self.description


def _is_norm(instance: Instance) -> bool:
    return isinstance(instance.problem.body, Norm)


def _is_euclidean(instance: Instance) -> bool:
    return body_of(instance.problem).is_euclidean


def _has_denoiser(instance: Instance) -> bool:
    return body_of(instance.problem).denoiser_on(instance.spectrum) is not None


def _has_certificates(instance: Instance) -> bool:
    # Only the ℓ2 certificates can allow for variances that are in doubt.
    is_known = instance.floor is instance.ceiling
    return _has_denoiser(instance) and (is_known or _is_euclidean(instance))


NORM = Requirement("a norm's ball, not another set", _is_norm, keeps_row=True)
EUCLIDEAN = Requirement("the ℓ2 norm", _is_euclidean)
NOT_EUCLIDEAN = Requirement(
    NORM.description,
    lambda instance: _is_norm(instance) and not _is_euclidean(instance),
    keeps_row=True,
)
DIRECTIONS = Requirement(
    "the ℓ1 or ℓ∞ norm and a diagonal Σ",
    lambda instance: Feature.EXCESS_DRAWS in body_of(instance.problem).features(instance.spectrum),
)
DENOISER = Requirement("the ℓ2 norm, or an ℓp norm and a diagonal Σ", _has_denoiser)
CERTIFICATES = Requirement(f"{DENOISER.description} that needed no repair", _has_certificates)
GAUSSIAN_NOISE = Requirement(
    "Gaussian noise",
    lambda instance: instance.problem.noise.is_gaussian or not instance.sigma,
    keeps_row=True,
)
