"""`width`: the geometry of a problem's unit ball, without any theorem."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from boundcalc import defaults
from boundcalc.analysis.calculator import Calculator
from boundcalc.calls import look_up
from boundcalc.display import Renderable
from boundcalc.expressions.parser import Typed
from boundcalc.inputs.commands import command
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Count, Real


@dataclass(frozen=True, kw_only=True, repr=False)
class Widths(Renderable, Mapping[str, Measured]):
    """What `width` returns: a mapping from each quantity's name to a `Measured` number.

    The names are "width", "rad" and "r", then "R" for a norm, and "trace", "r_B" and "R_B" for ℓ2.

    Examples
    --------
    >>> import boundcalc
    >>> widths = boundcalc.width(boundcalc.problem(d=100, norm="linf"))
    >>> list(widths), float(widths["rad"])
    (['width', 'rad', 'r', 'R'], 10.0)
    """

    view = "widths"

    problem: Problem
    split: int
    rank: Count  # of Σ₂
    quantities: Mapping[str, Measured]
    sampling_failure: Real  # the chance that a sampled quantity is outside its interval

    def __getitem__(self, name: str) -> Measured:
        return look_up(self.quantities, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.quantities)

    def __len__(self) -> int:
        return len(self.quantities)


@command
def width(problem: Problem, *, budget: Typed = defaults.BUDGET) -> Widths:
    """The width, radius and effective ranks of Σ₂. Unless the problem has a split, Σ₂ = Σ.

    Parameters
    ----------
    problem : Problem, str or path
        The problem, or a recipe. It needs an n only if Σ uses one.
    budget : number or str
        The most random numbers that a sampled quantity may draw.

    Returns
    -------
    Widths

    Examples
    --------
    >>> import boundcalc
    >>> round(float(boundcalc.width(boundcalc.problem(d=100))["width"]), 4)
    9.975
    """
    instance = Instance(problem, needs_n=False)
    geometry_cache = Calculator(instance, budget=budget).geometry_cache
    k = instance.split or 0
    geometry = geometry_cache.geometry(instance.spectrum.split(k))
    quantities = {"width": geometry.width, "rad": geometry.radius, "r": geometry.rank_r}
    if geometry_cache.body.is_norm:
        quantities["R"] = geometry.rank_R
    if geometry_cache.body.is_euclidean:
        tail = geometry.tail
        quantities |= {"trace": tail.power_sum(1), "r_B": tail.bartlett_r, "R_B": tail.bartlett_R}
    return Widths(
        problem=problem,
        split=k,
        rank=instance.floor.split(k).rank,
        quantities=quantities,
        sampling_failure=geometry_cache.failure,
    )
