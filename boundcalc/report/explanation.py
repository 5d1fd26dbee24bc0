"""A result with its numbers put in, step by step."""

from collections.abc import Iterator, Mapping

import sympy

from boundcalc.analysis.results import Result
from boundcalc.model.problem import Problem
from boundcalc.numerics.numbers import mp
from boundcalc.report.caveats import caveat, rounded
from boundcalc.report.document import (
    Code,
    Column,
    Document,
    Equation,
    Fields,
    Heading,
    Inline,
    Line,
    Paragraph,
    Styled,
    Table,
)
from boundcalc.report.formulas import formula, step
from boundcalc.report.numbers import accuracy, json_data, number, whole
from boundcalc.report.reasons import comparison, reason
from boundcalc.report.statements import statement
from boundcalc.theorems.symbols import DECLARED, symbols_in


def _method(result: Result, symbol: sympy.Symbol) -> Line:
    measured = result.measured.get(symbol)
    if measured is None:
        return DECLARED[symbol].meaning if DECLARED[symbol].rests_on else ""
    if measured.interval:
        return f"{measured.method}; the unfavourable end of ", accuracy(measured)
    if measured.error:
        return f"{measured.method}; relative error ", accuracy(measured)
    return measured.method


def _inputs(result: Result) -> Table:
    known = [s for s in result.theorem.symbols if s in result.values]
    rows = [
        (formula(symbol), number(result.values[symbol], 8), _method(result, symbol))
        for symbol in known
        if symbol not in result.theorem.parts
    ]
    columns = Column("symbol"), Column("value", "right"), Column("method", "prose")
    return Table(columns, tuple(dict.fromkeys(rows)))


def _parts(result: Result) -> Document:
    """Where the hypotheses fail, only the parts that they test: the others may look like bounds."""
    tested = {s for h in result.hypotheses for s in symbols_in(h.relation)}
    return [
        Equation(
            formula(symbol),
            (step("==", formula(definition, result.values)), step("==", number(value))),
        )
        for symbol, definition in result.theorem.parts.items()
        if not mp.isnan(value := result.values.get(symbol, mp.nan))
        and (result.number is not None or symbol in tested)
    ]


def _parameters(value: object, path: str = "") -> Iterator[tuple[Line, Line]]:
    if isinstance(value, Mapping):
        for name, member in value.items():
            yield from _parameters(member, f"{path}.{name}")
    elif isinstance(value, list):
        for place, member in enumerate(value):
            yield from _parameters(member, f"{path}[{place}]")
    elif value is not None:
        yield Code(path[1:]), Code(str(value))


def _certificate(result: Result) -> Document:
    """With JSON's names and all its digits, since a rounded certificate need not check."""
    if result.certificate is None:
        return []
    lead = "Its certificate, which ", Code("docs/theory/local-bounds.md"), " shows how to check:"
    rows = tuple(_parameters(json_data(result.certificate)))
    return [Paragraph(lead), Table((Column("parameter"), Column("value")), rows)]


def at_split(result: Result) -> tuple[Inline, ...]:
    return () if result.split is None else (", at k = ", whole(result.split))


def instantiated(result: Result) -> Equation:
    """The conclusion of a result that gives a number."""
    bound = result.theorem.bound
    steps = formula(bound), formula(bound, result.values), rounded(result)
    signs = (sign := result.theorem.conclusion.rel_op), "approx", sign
    return Equation(formula(result.theorem.subject), tuple(map(step, signs, steps)))


def worked(result: Result, problem: Problem) -> Document:
    """The parts and the conclusion in numbers."""
    if result.number is None:
        line = "There is no bound: ", *reason(result.causes), "."
        if result.leading is not None:
            warning = ", but here it can be far from the truth."
            line = *line, " Its leading term is ", number(result.leading), warning
        return [*_parts(result), Paragraph(line)]
    lead = "With probability at least 1 − δ,"
    if result.status == "what-if":
        lead = "What if the result were true with these constants? It is not proved. It would give"
    notes = [Paragraph(f"Note: {caveat(which, problem)}.") for which in result.caveats]
    return [*_parts(result), Paragraph(lead), instantiated(result), *notes]


def explanation(result: Result, problem: Problem) -> Document:
    blocks = statement(result.theorem)
    if not result.values:
        return blocks + worked(result, problem)
    checks = tuple(
        (Styled("met", "good") if h.met else Styled("not met", "bad"), comparison(h))
        for h in result.hypotheses
    )
    return [
        *blocks,
        Heading((f"{result.id} in numbers", *at_split(result))),
        _inputs(result),
        Fields(checks),
        *_certificate(result),
        *worked(result, problem),
    ]
