"""Turns a problem's expressions into numbers at one n, with a clear message for each fault."""

from collections.abc import Callable

from boundcalc.errors import InputError
from boundcalc.expressions import tree
from boundcalc.expressions.enclosure import constant_value, floor_value, nearest_whole
from boundcalc.expressions.parser import Block, Expression, Typed, parse_expression, quoted
from boundcalc.expressions.tree import Node
from boundcalc.model.problem import Problem
from boundcalc.model.spectrum.profiles import Blocks, Constant, Varying
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.numbers import Count, Real, as_count, mp, short


def _checked(
    evaluate: Callable[[Node], Real], node: Node, expression: Expression, role: str
) -> Real:
    try:
        return evaluate(node)
    except Undefined as cause:
        raise InputError(f"{role} {quoted(expression.text)} {cause}") from None


class Binding:
    """If `n` is 0, no expression may use it. A `role` names the expression in a message."""

    def __init__(self, problem: Problem, n: int = 0) -> None:
        self.problem, self.n = problem, n

    def node(self, expression: Expression, role: str, *free: str) -> Node:
        """The tree with n and the parameters put in. Only the names in `free` may remain."""
        node = self.problem.resolve(expression, role, *free, *(["n"] if self.n else []))
        return tree.substitute(node, {"n": tree.number(self.n)})

    def number(self, expression: Expression, role: str, **values: Real) -> Real:
        node = self.node(expression, role, *values)
        node = tree.substitute(node, {name: tree.number(value) for name, value in values.items()})
        return mp.mpf(_checked(constant_value, node, expression, role))

    def non_negative(self, expression: Expression, role: str, **values: Real) -> Real:
        if (number := self.number(expression, role, **values)) < 0:
            raise InputError(f"{role} cannot be negative, and it is {short(number)}")
        return number

    def non_negative_option(self, typed: Typed, role: str) -> Real:
        return self.non_negative(parse_expression(typed, role), role)

    def whole(self, expression: Expression, role: str, *, least: int, most: int) -> int:
        node = self.node(expression, role)
        value = _checked(constant_value, node, expression, role)
        if not least <= value <= most:
            raise InputError(f"{role} must be from {least} to {short(most)}, not {short(value)}")
        if (whole := nearest_whole(node)) is None:
            raise InputError(f"{role} must be a whole number, not {short(value, 12)}")
        return int(whole)

    def count(self, expression: Expression, role: str) -> Count:
        """The value rounded down."""
        count = _checked(floor_value, self.node(expression, role), expression, role)
        if count < 0:
            raise InputError(f"{role} {quoted(expression.text)} is negative")
        return count

    def rounds_visibly(self, expression: Expression) -> bool:
        """Whether a count moves with n, and is rounded down here by enough to move a bound."""
        if "n" not in self.problem.resolve(expression, "", "n").names:
            return False
        node = self.node(expression, "")
        return constant_value(node) < 1e7 and nearest_whole(node) is None

    def blocks(self, stated: tuple[Block, ...], *, of_signal: bool) -> Blocks:
        """The blocks of the spectrum or of the signal, without those that are empty."""
        count_role = "the signal's count" if of_signal else "the spectrum's count"
        role = "the signal" if of_signal else "the variance"
        blocks: Blocks = []
        for block in stated:
            count = self.count(block.count, count_role) if block.count else mp.inf
            node = self.node(block.value, role, "i")
            description = f"{role} {quoted(block.value.text)}"
            if count == 0:
                continue
            if node.names:
                offset = as_count(sum(earlier for earlier, _ in blocks))
                blocks.append((count, Varying(node, offset, description)))
                continue
            value = mp.mpf(_checked(constant_value, node, block.value, role))
            if value < 0 and not of_signal:
                raise InputError(f"{description} is negative")
            blocks.append((count, Constant(value)))
        return blocks
