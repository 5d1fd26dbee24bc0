"""Expression trees. Building one folds exact arithmetic, but never a power too large to hold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import sympy

from boundcalc.numerics.numbers import Real

_MOST_EXACT_BITS = 8192


@dataclass(frozen=True)
class Node:
    """`op` is number, name, pi, add, mul, pow, exp or log. Leaves keep their content in `leaf`."""

    op: str
    args: tuple["Node", ...] = ()
    leaf: Any = None  # a name's text, or a number's Fraction or mpmath value
    names: frozenset[str] = field(init=False, compare=False, repr=False)
    size: int = field(init=False, compare=False, repr=False)
    depth: int = field(init=False, compare=False, repr=False)
    _hash: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        own = [self.leaf] if self.op == "name" else []
        object.__setattr__(self, "names", frozenset(own).union(*(a.names for a in self.args)))
        object.__setattr__(self, "size", 1 + sum(arg.size for arg in self.args))
        object.__setattr__(self, "depth", 1 + max((arg.depth for arg in self.args), default=0))
        object.__setattr__(self, "_hash", hash((self.op, self.args, self.leaf)))

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return Node, (self.op, self.args, self.leaf)  # hashes of strings differ between processes

    @property
    def exact(self) -> Fraction | None:
        """The value, if this is a rational number."""
        return self.leaf if isinstance(self.leaf, Fraction) else None


def number(value: Fraction | Real) -> Node:
    """A leaf for an int, a Fraction or an mpmath number."""
    return Node("number", leaf=Fraction(value) if isinstance(value, int) else value)


def name(text: str) -> Node:
    return Node("name", leaf=text)


ZERO, ONE, MINUS_ONE, HALF = number(0), number(1), number(-1), number(Fraction(1, 2))
PI, E, INDEX = Node("pi"), Node("exp", (ONE,)), name("i")


def bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _small_pair(left: Node, right: Node) -> bool:
    if left.exact is None or right.exact is None:
        return False
    return bits(left.exact) + bits(right.exact) <= 2 * _MOST_EXACT_BITS


def add(left: Node, right: Node) -> Node:
    if _small_pair(left, right):
        return number(left.leaf + right.leaf)
    if ZERO in (left, right):
        return right if left == ZERO else left
    if right.op == "mul" and right.args == (MINUS_ONE, left) and not left.names:
        return Node("mul", (ZERO, left))  # exactly 0, yet still an error if `left` is undefined
    return Node("add", (left, right))


def mul(left: Node, right: Node) -> Node:
    if _small_pair(left, right):
        return number(left.leaf * right.leaf)
    if ONE in (left, right):
        return right if left == ONE else left
    return Node("mul", (left, right))


def neg(node: Node) -> Node:
    return mul(MINUS_ONE, node)


def divide(left: Node, right: Node) -> Node:
    if left == right and left.op == "log" and left.args[0].exact not in (None, 1):
        return ONE if left.args[0].leaf > 0 else left
    return mul(left, power(right, MINUS_ONE))


def _exact_power(base: Fraction, exponent: Fraction) -> Fraction | None:
    if base == 1 or (base == -1 and exponent.denominator == 1):
        return base ** (exponent.numerator % 2)
    if (base == 0 and exponent < 0) or bits(base) * abs(exponent) > _MOST_EXACT_BITS:
        return None
    if exponent.denominator > 1:
        if base < 0 or exponent.denominator > 64:
            return None
        top, top_exact = sympy.integer_nthroot(base.numerator, exponent.denominator)
        bottom, bottom_exact = sympy.integer_nthroot(base.denominator, exponent.denominator)
        if not (top_exact and bottom_exact):
            return None
        base = Fraction(int(top), int(bottom))
    return base**exponent.numerator


def power(base: Node, exponent: Node) -> Node:
    if base == E:
        return exp(exponent)
    if exponent == ONE or (base == ONE and _is_whole(exponent)):
        return base
    if base.exact is not None and exponent.exact is not None:
        folded = _exact_power(base.exact, exponent.exact)
        if folded is not None:
            return number(folded)
    return Node("pow", (base, exponent))


def exp(node: Node) -> Node:
    return ONE if node == ZERO else Node("exp", (node,))


def log(node: Node) -> Node:
    if node.op == "exp":
        return node.args[0]
    return ZERO if node == ONE else Node("log", (node,))


_BUILDERS: dict[str, Callable[..., Node]] = {
    "add": add,
    "mul": mul,
    "pow": power,
    "exp": exp,
    "log": log,
}


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """The tree with some names replaced, and folded again."""
    if node.names.isdisjoint(values):
        return node
    if node.op == "name":
        return values[node.leaf]
    args = [substitute(arg, values) for arg in node.args]
    if node.op == "mul" and args[1].op == "pow" and args[1].args[1] == MINUS_ONE:
        return divide(args[0], args[1].args[0])
    return _BUILDERS[node.op](*args)


def as_exponential(node: Node) -> Node:
    """A power whose exponent varies, as an exponential; any other node as it is."""
    if node.op == "pow" and node.args[1].names:
        return exp(mul(node.args[1], log(node.args[0])))
    return node


def _is_whole(node: Node) -> bool:
    """Whether the tree is a polynomial in i with whole coefficients."""
    if node.op == "pow" and (exponent := node.args[1].exact) is not None and exponent < 0:
        return False
    if node.op in ("add", "mul") or (node.op == "pow" and not node.args[1].names):
        return all(map(_is_whole, node.args))
    return node == INDEX or (node.exact is not None and node.exact.denominator == 1)


def _negated(node: Node) -> Node | None:
    """−node, if the tree is written with a minus sign in front."""
    if node.op == "mul" and (first := _negated(node.args[0])):
        return mul(first, node.args[1])
    return number(-node.exact) if node.exact is not None and node.exact < 0 else None


def with_parity(node: Node, parity: int) -> Node:
    """A tree that equals this one at every even i (0) or odd i (1), with signs such as (−1)^i
    worked out. Unlike this one, it may have values between whole i."""
    if not node.names or not node.args:
        return node
    args = [with_parity(arg, parity) for arg in node.args]
    if node.op == "pow" and args[1].names and _is_whole(args[1]) and (base := _negated(args[0])):
        sign = power(MINUS_ONE, substitute(args[1], {"i": number(parity)}))
        return mul(sign, with_parity(power(base, args[1]), parity))
    return node if tuple(args) == node.args else _BUILDERS[node.op](*args)


def unsigned(node: Node) -> Node:
    """A tree of the same magnitude at every whole i, without factors such as (−1)^i."""
    if node.op == "mul":
        return mul(*map(unsigned, node.args))
    if node.op == "pow" and _is_whole(node.args[1]):
        return power(unsigned(_negated(node.args[0]) or node.args[0]), node.args[1])
    return node


def _times(left: Node, right: Node) -> Node:
    return ZERO if ZERO in (left, right) else mul(left, right)


def derivative(node: Node) -> Node:
    """The derivative by i, of a tree in i alone."""
    if not node.names:
        return ZERO
    node = as_exponential(node)
    if node.op == "name":
        return ONE
    inner, slope = node.args[0], derivative(node.args[0])
    match node.op:
        case "add":
            return add(slope, derivative(node.args[1]))
        case "mul":
            return add(_times(slope, node.args[1]), _times(inner, derivative(node.args[1])))
        case "pow":
            return _times(mul(node.args[1], power(inner, add(node.args[1], MINUS_ONE))), slope)
        case "exp":
            return _times(node, slope)
    return log_derivative(inner)


def _has_exponential(node: Node) -> bool:
    if not node.names:
        return False
    return as_exponential(node).op == "exp" or any(map(_has_exponential, node.args))


def log_derivative(node: Node) -> Node:
    """The derivative of log|node| by i. Factors that vanish fast drop out of it."""
    if not node.names:
        return ZERO
    node = as_exponential(node)
    match node.op:
        case "mul":
            return add(log_derivative(node.args[0]), log_derivative(node.args[1]))
        case "pow":
            return _times(node.args[1], log_derivative(node.args[0]))
        case "exp":
            return derivative(node.args[0])
        case "add" if _has_exponential(node):
            # As a weighted mean, since intervals lose all of a ratio such as 2^i/(2^i + 1).
            left, right = map(log_derivative, node.args)
            weight = power(add(ONE, divide(*node.args)), MINUS_ONE)
            return add(left, _times(add(right, neg(left)), weight))
    return divide(derivative(node), node)


def to_sympy(node: Node) -> sympy.Expr:
    """The tree in sympy, with every name a positive symbol.

    sympy expands powers of integers, so a caller with unchecked input must bound its time.
    """
    match node.op:
        case "number":
            return sympy.Rational(node.leaf.numerator, node.leaf.denominator)
        case "name":
            return sympy.Symbol(node.leaf, positive=True)
        case "pi":
            return sympy.pi
    build = {"add": sympy.Add, "mul": sympy.Mul, "pow": sympy.Pow}.get(node.op)
    return (build or getattr(sympy, node.op))(*map(to_sympy, node.args))
