"""The numbers of a table, at the digits that were asked for."""

import re
from dataclasses import dataclass

from boundcalc.analysis.results import ResultSummary
from boundcalc.numerics.numbers import Real, mp
from boundcalc.report.document import Math
from boundcalc.report.numbers import BOUND_DIGITS, number, outwards, risk_number


def _padded(shown: Math, digits: int) -> Math:
    """With its trailing zeros, so that a column shows one precision."""
    parts = re.fullmatch(r"(-?)([\d.]+)(?:e(-?\d+))?", shown.text)
    if not parts or parts[2] == "0":
        return shown
    sign, body, power = parts.groups()
    if power and 0 < int(power) < 4:  # 1.2e2 is 120
        return number(round(float(shown.text)))
    if missing := max(0, digits - len(body.replace(".", "").lstrip("0"))):
        body += "." * ("." not in body) + "0" * missing
    if not power:
        return Math(sign + body, sign + body)
    return Math(f"{sign}{body}e{power}", rf"{sign}{body} \times 10^{{{power}}}")


@dataclass(frozen=True)
class Precision:
    """Significant `digits`, or None for as many as show a risk's excess over σ².

    With `excess`, a risk is shown less σ².
    """

    digits: int | None = None
    excess: bool = False

    def number(self, value: Real | None, side: int | None = None) -> Math:
        """A bound has a `side` to round to."""
        if value is None or side is None:
            shown = number(value, self.digits or 6)
        else:
            shown = outwards(mp.mpf(value), side, self.digits or BOUND_DIGITS)
        return _padded(shown, self.digits) if self.digits else shown

    def risk(self, value: Real | None, excess: Real | None, side: int | None = None) -> Math:
        if self.excess or self.digits or value is None:
            return self.number(excess if self.excess else value, side)
        return risk_number(value, excess, side)

    def outcome(self, row: ResultSummary) -> Math:
        """Its bound, or its what-if number."""
        if row.on == "norm":
            return self.number(row.number, row.theorem.side)
        return self.risk(row.number, row.excess, row.theorem.side)


USUAL = Precision()
