"""What each trial found."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.design import Design, Mask

SWAMPED = "the signal is so much stronger than the error that rounding hides the risk"


@dataclass(frozen=True, eq=False)
class Trials:
    """One entry for each trial. A trial that failed has NaN for numbers, and a reason.

    `norm` is ‖ŵ‖ in the ball's norm and `euclidean_norm` is ‖ŵ‖₂. `worst_risk` has one column for
    each radius, with NaN also where that ball holds no interpolator.
    """

    risk: Floats
    norm: Floats
    euclidean_norm: Floats
    worst_risk: Floats
    failure: NDArray[np.object_]

    @classmethod
    def blank(cls, size: int, radii: int) -> "Trials":
        def unknown(*shape: int) -> Floats:
            return np.full((size, *shape), np.nan)

        failure = np.full(size, None, dtype=object)
        return cls(unknown(), unknown(), unknown(), unknown(radii), failure)

    @classmethod
    def joined(cls, parts: Sequence["Trials"]) -> "Trials":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column) for column in columns))

    def __len__(self) -> int:
        return len(self.risk)

    def first(self, count: int) -> "Trials":
        return Trials(*(array[:count] for array in vars(self).values()))

    def on(self, subject: str) -> Floats:
        """The values of what a result bounds: "risk", "norm", or "worst-risk" in the first ball."""
        return self.worst_risk[:, 0] if subject == "worst-risk" else getattr(self, subject)

    @property
    def failed(self) -> Mask:
        return self.failure.astype(bool)

    def fail(self, which: int | Mask, reason: str) -> None:
        self.failure[which] = reason
        for array in (self.risk, self.norm, self.euclidean_norm, self.worst_risk):
            array[which] = np.nan

    def fail_if_swamped(self, design: Design) -> None:
        """A direct ℓ2 solve gets ŵ − w* by subtraction, with an error near 10⁻¹⁶ of the signal."""
        self.fail(self.risk < 1e-24 * design.signal_risk, SWAMPED)
