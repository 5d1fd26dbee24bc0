"""What a sampler declares.

Times are rough, for one core. They never read the clock, so that a seed means the same trials on
any machine. They size the batches, choose between samplers and word the refusals.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boundcalc.simulation.design import Design, Fit, FlatBlock
from boundcalc.simulation.trials import Trials

# Draws so many trials of a design, with the worst risk in the ball of each radius.
Draw = Callable[[Design, np.random.Generator, int, tuple[float, ...]], Trials]

NORMAL_SECONDS = 8e-9  # to draw one Gaussian
FLOP_SECONDS = 2.5e-11  # for one operation in BLAS


@dataclass(frozen=True, kw_only=True)
class Method:
    """How a sampler would draw one design, and what a trial would cost."""

    name: str
    description: str
    draw: Draw
    seconds: float
    memory: float
    to_list: tuple[FlatBlock, ...] = ()  # the blocks that `draw` needs coordinate by coordinate
    ball_seconds: float | None = None  # for the worst risk in a ball; None if it gives none
    worst_is_exact: bool = False  # or else a lower estimate
    one_at_a_time: bool = False
    approximation: str | None = None  # a sentence, if the trials lack the problem's law
    note: str | None = None
    resolution: float | None = None  # a bound on ŵ's relative error, if not the design's
    law_error: float = 0.0  # how far a law that counts as exact may be from the true one

    def trial_seconds(self, balls: int) -> float:
        return self.seconds + balls * (self.ball_seconds or 0)

    @property
    def batch_size(self) -> int:
        """Trials for each random stream and each task. It must not depend on the run's options."""
        if self.one_at_a_time:
            return 1
        return int(np.clip(min(0.02 / self.seconds, 2**26 / self.memory), 1, 1000))


@dataclass(frozen=True)
class Sampler:
    """`method` is asked only about the estimators that the sampler `serves`, and may decline."""

    method: Callable[[Design], Method | None]
    serves: tuple[Fit, ...]
