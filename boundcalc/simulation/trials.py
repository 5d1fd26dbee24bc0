"""What each trial found."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boundcalc.simulation.design import Array, Mask


@dataclass(frozen=True, eq=False)
class Trials:
    """One entry for each trial. A trial that failed has NaN for numbers, and a reason.

    `norm` is ‖ŵ‖ in the ball's norm and `euclidean_norm` is ‖ŵ‖₂. `worst_risk` has one column for
    each radius, with NaN also where that ball holds no interpolator. `revealed` counts the columns
    that were drawn on demand.
    """

    risk: Array
    norm: Array
    euclidean_norm: Array
    worst_risk: Array
    revealed: Array
    failure: NDArray[np.object_]

    @classmethod
    def blank(cls, size: int, radii: int) -> "Trials":
        def unknown(*shape: int) -> Array:
            return np.full((size, *shape), np.nan)

        failure = np.full(size, None, dtype=object)
        return cls(unknown(), unknown(), unknown(), unknown(radii), np.zeros(size), failure)

    @classmethod
    def joined(cls, parts: Sequence["Trials"]) -> "Trials":
        columns = zip(*(part._arrays() for part in parts), strict=True)
        return cls(*(np.concatenate(column) for column in columns))

    def __len__(self) -> int:
        return len(self.risk)

    def first(self, count: int) -> "Trials":
        return Trials(*(array[:count] for array in self._arrays()))

    def on(self, subject: str) -> Array:
        """The values of what a result bounds: "risk", "norm", or "worst-risk" in the first ball."""
        return self.worst_risk[:, 0] if subject == "worst-risk" else getattr(self, subject)

    @property
    def failed(self) -> Mask:
        return self.failure.astype(bool)

    def fail(self, which: int | Mask, reason: str) -> None:
        self.failure[which] = reason
        for array in (self.risk, self.norm, self.euclidean_norm, self.worst_risk):
            array[which] = np.nan

    def _arrays(self) -> list[NDArray[Any]]:
        return [getattr(self, field.name) for field in fields(self)]
