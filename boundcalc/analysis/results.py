"""What one result gives for one problem."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Literal, TypeAlias

import sympy

from boundcalc.analysis.causes import Cause, Caveat, Hypothesis
from boundcalc.display import in_words
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Number, Real, as_float, mp
from boundcalc.theorems.claims import Direction, Subject, Theorem
from boundcalc.theorems.symbols import DECLARED, expanded

Status: TypeAlias = Literal["holds", "not-met", "what-if", "failed"]


@dataclass(frozen=True, kw_only=True, repr=False)
class ResultSummary:
    """A `Result` without its workings, and so small enough to send between processes."""

    theorem: Theorem
    status: Status
    number: Real | None = None  # the bound or the what-if number, at full precision
    excess: Real | None = None  # of `number` over σ², where it bounds a risk
    leading: Number | None = None
    split: int | None = None
    norm_split: int | None = None  # of the result that it rests on
    causes: tuple[Cause, ...] = ()  # why there is no bound
    caveats: tuple[Caveat, ...] = ()
    over_budget: bool = False
    may_be_empty: bool = False

    def __repr__(self) -> str:
        names = "id", "on", "status", "bound", "what_if", "split", "may_be_empty", "reason"
        pairs = ((name, getattr(self, name)) for name in names)
        shown = (f"{name}={v!r}" for name, v in pairs if v is not None and v is not False)
        return f"{type(self).__name__}({', '.join(shown)})"

    @property
    def id(self) -> str:
        return self.theorem.id

    @property
    def on(self) -> Subject:
        return self.theorem.on

    @property
    def direction(self) -> Direction:
        return self.theorem.direction

    @property
    def bound(self) -> Number | None:
        return as_float(self.number, self.theorem.side) if self.status == "holds" else None

    @property
    def what_if(self) -> Number | None:
        return as_float(self.number) if self.status == "what-if" else None

    @property
    def reason(self) -> str | None:
        """Why there is no bound, in words."""
        return in_words(self.causes)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(ResultSummary):
    """One row of an evaluation. Only its `bound` is ever a guarantee.

    Numbers are floats, or mpmath numbers where they are beyond a float's range.

    Attributes
    ----------
    id : str
        The result, such as "theorem-5".
    on, direction : str
        What it bounds ("risk", "norm" or "worst-risk"), and whether from "upper" or "lower".
    status : str
        "holds", "not-met", "what-if" under unproved constants, or "failed".
    bound : float or None
        The guarantee, which is None unless the status is "holds".
    reason : str or None
        Why there is no bound.
    leading, what_if : float or None
        The leading term, and the number under unproved constants. Neither is a guarantee.
    split : int or None
        The number k of large variances that were set apart.
    may_be_empty : bool
        For a bound over a ball, whether the ball may contain no interpolator.
    hypotheses : tuple of Hypothesis
        Each condition, with its two sides.
    holds_from : int or None
        With hints, the least larger n at which a row that is not met holds.

    Examples
    --------
    >>> import boundcalc
    >>> row = boundcalc.evaluate("junk-l2", theorems="theorem-5")["theorem-5"]
    >>> row.status, round(row.bound, 3), row.split
    ('holds', 1.405, 5)
    """

    forecast: Real | None = None  # what `number` was expected to be, before any draws of its own
    hypotheses: tuple[Hypothesis, ...] = ()
    values: Mapping[sympy.Symbol, Real] = field(default_factory=dict)
    measured: Mapping[sympy.Symbol, Measured] = field(default_factory=dict)
    rests_on: "Result | None" = None
    holds_from: int | None = None

    @property
    def outcome(self) -> ResultSummary:
        return ResultSummary(**{own.name: getattr(self, own.name) for own in fields(ResultSummary)})

    @property
    def is_drawn(self) -> bool:
        """Whether a part of its δ is spent on draws of its own."""
        return self.theorem.sampled or bool(self.rests_on and self.rests_on.is_drawn)

    @property
    def quantities(self) -> dict[str, Number]:
        """The value of each named quantity that the row used."""
        values = {DECLARED[symbol].reported: value for symbol, value in self.values.items()}
        values |= {DECLARED[symbol].reported: m.value for symbol, m in self.measured.items()}
        return {name: as_float(value) for name, value in values.items() if name}

    @property
    def certificate(self) -> Mapping[str, object] | None:
        """The parameters by which a reader can check a local bound."""
        certificates = (measured.certificate for measured in self.measured.values())
        return None if self.number is None else next(filter(None, certificates), None)

    @property
    def methods(self) -> dict[str, Measured]:
        """The computed quantities, each with its method and its error."""
        return {
            name: m for symbol, m in self.measured.items() if (name := DECLARED[symbol].reported)
        }

    @property
    def expression(self) -> sympy.Expr:
        """The conclusion's right side in sympy, with β, γ and ε written out."""
        return expanded(self.theorem.bound)

    @property
    def substitutions(self) -> dict[sympy.Symbol, sympy.Float]:
        """Values for the symbols of `expression`."""
        return {symbol: sympy.Float(mp.mpf(value), 30) for symbol, value in self.values.items()}


def best_of(results: Iterable[Result]) -> Result | None:
    """The tightest bound. Forecasts choose it, since the luckiest draw would be no guarantee."""
    forecasts = [(r.theorem.side * r.forecast, r) for r in results if r.forecast is not None]
    _, best = min(forecasts, key=lambda pair: pair[0], default=(0, None))
    return best if best and best.number is not None else None
