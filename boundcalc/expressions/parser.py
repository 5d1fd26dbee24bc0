"""Reads users' expressions and blocks. Their text is never given to Python or to sympy."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from numbers import Number
from typing import NoReturn, TypeAlias

from boundcalc.errors import InputError, did_you_mean
from boundcalc.expressions import tree
from boundcalc.expressions.tree import Node

Typed: TypeAlias = str | int | float | Fraction  # a number, or the text of an expression

MAX_LENGTH = 500
MAX_NESTING = 24
MAX_BLOCKS = 200

_FUNCTIONS: dict[str, Callable[[Node], Node]] = {
    "log": tree.log,
    "ln": tree.log,
    "log2": lambda node: tree.divide(tree.log(node), tree.log(tree.number(2))),
    "log10": lambda node: tree.divide(tree.log(node), tree.log(tree.number(10))),
    "exp": tree.exp,
    "sqrt": lambda node: tree.power(node, tree.HALF),
}
_CONSTANTS = {"e": tree.E, "pi": tree.PI}
_INFINITE = {"inf", "infinity", "oo"}
RESERVED = frozenset({*_FUNCTIONS, *_CONSTANTS, *_INFINITE, "nan", "n", "i", "Bmin"})

NAME = re.compile(r"[^\W\d_²³¹⁰-⁹][^\W²³¹⁰-⁹]*")
_NUMBER = re.compile(r"([0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE]([+-]?[0-9]+))?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|{NAME.pattern}|\*\*|\S")
# What a paste from a paper brings along.
_TYPOGRAPHY = str.maketrans({"−": "-", "×": "*", "·": "*", "∞": "inf"})


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


@dataclass(frozen=True)
class Expression:
    """An expression as it was typed, and its tree."""

    text: str
    node: Node


@dataclass(frozen=True)
class Block:
    """`COUNT: VALUE`. An infinite count is None."""

    count: Expression | None
    value: Expression

    @property
    def text(self) -> str:
        return f"{'inf' if self.count is None else self.count.text}: {self.value.text}"

    @property
    def names(self) -> frozenset[str]:
        return self.value.node.names | (self.count.node.names if self.count else frozenset())


def _balanced(join: Callable[[Node, Node], Node], nodes: list[Node]) -> Node:
    """Joins in halves, so that a long sum does not make a deep tree."""
    if len(nodes) == 1:
        return nodes[0]
    middle = (len(nodes) + 1) // 2
    return join(_balanced(join, nodes[:middle]), _balanced(join, nodes[middle:]))


class _Parser:
    """Recursive descent, with a method for each level of precedence."""

    def __init__(self, text: str, role: str) -> None:
        self.text, self.role = text, role
        self.tokens = [match[0] for match in _TOKEN.finditer(text.translate(_TYPOGRAPHY))]
        self.place = self.depth = 0

    def fail(self, cause: str) -> NoReturn:
        raise InputError(f"cannot read {self.role} {quoted(self.text)}: {cause}")

    def peek(self) -> str:
        return self.tokens[self.place] if self.place < len(self.tokens) else ""

    def take(self, *wanted: str) -> str:
        token = self.peek()
        if token not in wanted:
            return ""
        self.place += 1
        return token

    def unexpected(self, wanted: str) -> NoReturn:
        token, before = self.peek(), self.tokens[self.place - 1] if self.place else ""
        if token == ",":
            self.fail("a comma has no meaning here. Write 1000 or 0.5, and join blocks with ';'")
        if not token:
            self.fail(f"it ends where {wanted} should follow")
        if token == "(" or _NUMBER.fullmatch(token) or NAME.fullmatch(token):
            self.fail(f"an operator is missing. Did you mean {before}*{token}?")
        self.fail(f"{token!r} is not allowed here; {wanted} should follow")

    def whole(self) -> Node:
        node = self.sum()
        if self.peek():
            self.unexpected("one of + - * / ^")
        return node

    def sum(self) -> Node:
        terms = [self.product()]
        while sign := self.take("+", "-"):
            terms.append(self.product() if sign == "+" else tree.neg(self.product()))
        return _balanced(tree.add, terms)

    def product(self) -> Node:
        factors = [self.signed()]
        while operator := self.take("*", "/"):
            factor = self.signed()
            factors.append(factor if operator == "*" else tree.power(factor, tree.MINUS_ONE))
        return _balanced(tree.mul, factors)

    def signed(self) -> Node:
        if self.depth > MAX_NESTING:
            self.fail(f"it is nested more than {MAX_NESTING} levels deep")
        self.depth += 1
        if sign := self.take("+", "-"):
            node = self.signed() if sign == "+" else tree.neg(self.signed())
        else:
            node = self.atom()
            if self.take("^", "**"):
                node = tree.power(node, self.signed())
        self.depth -= 1
        return node

    def bracketed(self) -> Node:
        node = self.sum()
        if not self.take(")"):
            self.unexpected("')'")
        return node

    def atom(self) -> Node:
        if self.take("("):
            return self.bracketed()
        token = self.peek()
        if digits := _NUMBER.fullmatch(token):
            self.place += 1
            scale = tree.power(tree.number(10), tree.number(int(digits[2] or 0)))
            return tree.mul(tree.number(Fraction(digits[1])), scale)
        if not NAME.fullmatch(token):
            self.unexpected("a number or a name")
        self.place += 1
        if token in _FUNCTIONS:
            if not self.take("("):
                self.fail(f"{token} needs brackets, as in {token}(n) or {token}(n)^2")
            return _FUNCTIONS[token](self.bracketed())
        if token.lower() == "nan":
            self.fail("nan is not a number")
        if token.lower() in _INFINITE:
            self.fail("inf can only stand alone, as the count of the last block")
        if self.peek() == "(" and len(token) > 1 and token not in _CONSTANTS:
            self.fail(f"there is no function {token!r}. {did_you_mean(token, _FUNCTIONS)}")
        return _CONSTANTS.get(token) or tree.name(token)


def parse_expression(typed: Typed, role: str) -> Expression:
    """`role` names the expression in messages, as in "sigma". A float counts as its decimal."""
    if isinstance(typed, bool) or not isinstance(typed, str | Number):
        raise InputError(f"{role} must be a number or an expression, not {quoted(str(typed))}")
    if isinstance(typed, int) and abs(typed) >= 10**MAX_LENGTH:
        raise InputError(f"{role} has more than {MAX_LENGTH} digits; write it as an expression")
    parser = _Parser(" ".join(str(typed).split()), role)
    if not parser.text:
        raise InputError(f"{role} is empty")
    if len(parser.text) > MAX_LENGTH:
        parser.fail(f"it is longer than {MAX_LENGTH} characters")
    return Expression(parser.text, parser.whole())


def parse_blocks(text: str, role: str) -> tuple[Block, ...]:
    """Reads text such as "5: 1; n^2: 1/n^2". `role` is "spectrum" or "signal"."""
    pieces = [piece.strip() for piece in text.split(";") if piece.strip()]
    if not pieces:
        raise InputError(f"the {role} is empty. Write blocks such as '5: 1; n^2: 1/n^2'")
    if len(pieces) > MAX_BLOCKS:
        raise InputError(f"the {role} has {len(pieces)} blocks, and the limit is {MAX_BLOCKS}")
    if re.fullmatch(r"[^:]*\.(csv|tsv|txt|npy|npz|mat|xlsx|parquet|gz)", pieces[0], re.IGNORECASE):
        flags = "--signal-file" if role == "signal" else "--eigenvalues, --covariance or --data"
        raise InputError(f"the {role} {quoted(text)} looks like a file. Give that with {flags}")
    blocks: list[Block] = []
    for piece in pieces:
        if piece.count(":") != 1:
            raise InputError(
                f"cannot read the {role}'s block {quoted(piece)}: a block is COUNT: VALUE, "
                "and blocks are joined by ';', as in '5: 1; n^2: 1/n^2'"
            )
        if blocks and blocks[-1].count is None:
            raise InputError(f"only the last block of the {role} may have the count inf")
        count, value = piece.split(":")
        infinite = count.strip().translate(_TYPOGRAPHY).lower() in _INFINITE
        blocks.append(
            Block(
                None if infinite else parse_expression(count, f"the {role}'s count"),
                parse_expression(value, f"the {role}'s value"),
            )
        )
    return tuple(blocks)
