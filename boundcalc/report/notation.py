"""What a user typed, as a paper would write it."""

import re
from collections.abc import Collection
from decimal import Context
from fractions import Fraction

import sympy

from boundcalc.expressions import tree
from boundcalc.expressions.parser import Block, Expression
from boundcalc.expressions.tree import Node
from boundcalc.model.problem import Problem
from boundcalc.report.document import Code, Inline, Math
from boundcalc.report.formulas import formula, name_latex
from boundcalc.report.numbers import number
from boundcalc.studies.ranges import Range

_LONGEST = 120  # characters; a longer spectrum is left as it was typed
_DIGITS = Context(prec=15)
_OPERATIONS = {
    "add": sympy.Add,
    "mul": sympy.Mul,
    "pow": sympy.Pow,
    "exp": sympy.exp,
    "log": sympy.log,
}


def _literal(value: Fraction) -> sympy.Expr:
    """A short fraction, a power of ten or a decimal, whichever the user is likely to have typed."""
    decimal = _DIGITS.divide(value.numerator, value.denominator).normalize(_DIGITS)
    if decimal.as_tuple()[:2] == (0, (1,)) and abs(decimal.adjusted()) >= 3:
        return sympy.Pow(10, decimal.adjusted(), evaluate=False)
    if (value.denominator < 10 or Fraction(decimal) != value) and tree.bits(value) <= 20:
        return sympy.Rational(value)
    return sympy.Float(decimal, 20)


def _unevaluated(node: Node) -> sympy.Expr:
    """The tree in sympy, which is not let to reorder it or to work anything out."""
    if node.op == "number":
        return sympy.Float(node.leaf) if node.exact is None else _literal(node.exact)
    if node.op == "name":
        return sympy.Symbol(node.leaf)
    if node in (tree.PI, tree.E):
        return sympy.pi if node == tree.PI else sympy.E
    parts = list(map(_unevaluated, node.args))
    if node.op == "mul" and parts[1].is_Rational and parts[1].p == 1:  # n/2 was parsed as n·½
        parts[1] = sympy.Pow(parts[1].q, -1, evaluate=False)
    return _OPERATIONS[node.op](*parts, evaluate=False)


def _latex(node: Node) -> str:
    return formula(_unevaluated(node), inline=True).latex


def varied_name(name: str) -> Math:
    """`d_over_n` is d/n."""
    parts = ["B"] if name == "ball" else name.split("_over_")
    return Math(name, "/".join(map(name_latex, parts if all(parts) else [name])))


def count(n: int, text: str) -> Math:
    return Math(text, _latex(tree.number(n)))


def typed(expression: Expression) -> Math:
    return Math(expression.text, _latex(expression.node))


def short_values(varied: Range, *, longest: int, digits: int) -> list[Code | Math]:
    """Each value as it was typed if that is short, and else with the digits that tell it apart."""
    pairs = list(zip(varied.values, varied.numbers, strict=True))
    for kept in (digits, 2 * digits, 15):
        texts = [
            Code(value.text) if size is None or len(value.text) <= longest else number(size, kept)
            for value, size in pairs
        ]
        if len({text.text for text in texts}) == len(texts):
            return texts
    return [Code(value.text) for value in varied.values]


def norm_symbol(name: str) -> Inline:
    if not (match := re.fullmatch(r"l(inf|[\d./]+)", name)):
        return Code(name)
    index = r"\infty" if match[1] == "inf" else match[1]
    return Math(name, rf"\ell_{{{index}}}")


def spectrum(problem: Problem, varied: Collection[str]) -> Inline:
    """A diagonal Σ as a direct sum, with the parameters that do not vary put in."""
    text = str(problem.texts()["spectrum"])
    if not isinstance(problem.spectrum, tuple) or len(text) > _LONGEST:
        return Code(text)
    fixed = {name: value for name, value in problem.parameters.items() if name not in varied}
    used = {name: value for name, value in fixed.items() if name in problem.names("spectrum")}
    numbers = {name: value.node for name, value in used.items() if not value.node.names}

    def summand(block: Block) -> str:
        value = tree.substitute(block.value.node, numbers)
        count = _latex(tree.substitute(block.count.node, numbers)) if block.count else r"\infty"
        factor = _latex(value)
        if "i" in value.names or value.names & (used.keys() - numbers.keys()):
            return rf"\mathrm{{diag}}_{{{count}}}({factor})"
        if value.op == "add" or "/" in factor:
            factor = f"({factor})"
        return f"I_{{{count}}}" if value == tree.ONE else rf"{factor}\,I_{{{count}}}"

    latex = r" \oplus ".join(map(summand, problem.spectrum))
    for name in sorted(used.keys() - numbers.keys()):
        latex += rf",\ {name_latex(name)} = {typed(used[name]).latex}"
    return Math(
        ", ".join([text, *(f"{name} = {value.text}" for name, value in used.items())]), latex
    )
