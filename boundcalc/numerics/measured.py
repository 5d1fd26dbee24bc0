"""Numbers that say how they were obtained."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from boundcalc.numerics.numbers import Real, mp


@dataclass(frozen=True)
class Measured:
    """A number, how it was obtained, and how far off it may be.

    It enters every guarantee at its unfavourable end. `float` gives its value.

    Parameters
    ----------
    value : float
        The number. It may be an mpmath number, which can lie beyond a float's range.
    method : str
        How it was obtained, in a few words.
    error : float, default 0
        An estimate of the relative error of a deterministic method.
    interval : tuple of two floats, optional
        A confidence interval, for a sampled number.
    certificate : mapping, optional
        The data from which a certified bound can be checked.

    Examples
    --------
    >>> import boundcalc
    >>> width = boundcalc.width(boundcalc.problem(norm="linf", d=100))["width"]
    >>> round(float(width), 4), width.method
    (79.7885, 'exact')
    >>> boundcalc.Measured(2.0, "quadrature", error=0.125).ends
    (1.5, 2.5)
    """

    value: Real
    method: str
    error: float = 0.0
    interval: tuple[Real, Real] | None = None
    certificate: Mapping[str, object] | None = field(default=None, compare=False)

    @property
    def low(self) -> Real:
        """The lower end of the interval, or the value if there is none."""
        return self.value if self.interval is None else self.interval[0]

    @property
    def high(self) -> Real:
        """The upper end of the interval, or the value if there is none."""
        return self.value if self.interval is None else self.interval[1]

    @property
    def ends(self) -> tuple[Real, Real]:
        """The interval, widened by twice the error, since that is only an estimate."""
        low, high = self.low, self.high
        if not self.error or not mp.isfinite(high):
            return low, high
        return low - 2 * self.error * abs(low), high + 2 * self.error * abs(high)

    def within(self, error: float) -> "Measured":
        """The same number, with that much more relative error."""
        return replace(self, error=self.error + error) if error else self

    def joined(self, other: "Measured") -> "Measured":
        """The same number, with an interval that holds the other too."""
        ends = min(other.low, self.low), max(other.high, self.high)
        return replace(self, error=max(self.error, other.error), interval=ends)

    def __float__(self) -> float:
        return float(self.value)

    def sqrt(self) -> "Measured":
        """The square root of a number that has no interval."""
        return Measured(mp.sqrt(self.value), self.method, self.error / 2)


def total(terms: list[Measured]) -> Measured:
    """The sum of non-negative terms, under the method of the least accurate one."""
    if len(terms) == 1:
        return terms[0]
    value = sum((term.value for term in terms), mp.zero)
    roughest = max(terms, key=lambda term: term.error, default=Measured(0, "exact"))
    if mp.isinf(value):
        return next(term for term in terms if mp.isinf(term.value))
    return Measured(value, roughest.method, roughest.error)
