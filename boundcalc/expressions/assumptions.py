"""Conditions on parameters, such as `0 < r < 1`. Each side goes through the expression parser."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from boundcalc.errors import InputError
from boundcalc.expressions import tree
from boundcalc.expressions.parser import MAX_LENGTH, RESERVED, parse_expression, quoted
from boundcalc.expressions.tree import Node

# The signs that each relation allows for its left side minus its right side.
_SIGNS = {"<": (-1,), "<=": (-1, 0), "=": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "==": "="}
_RELATION = re.compile("([<>=!≤≥≠]+)")


class Relation(NamedTuple):
    """It holds if the sign of `gap`, its left side minus its right, is one of `signs`."""

    gap: Node
    signs: tuple[int, ...]
    subject: str | None  # a parameter that is one side by itself


@dataclass(frozen=True)
class Assumption:
    """A condition as it was typed. It holds if all its relations do."""

    text: str
    relations: tuple[Relation, ...]

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(relation.gap.names for relation in self.relations))


def parse_assumptions(typed: str | Iterable[str]) -> tuple[Assumption, ...]:
    """One condition, or a list of them. A condition is a chain of relations, or several chains
    joined by "and"."""
    texts = list(typed) if isinstance(typed, list | tuple) else [typed]
    if not all(isinstance(text, str) for text in texts):
        raise InputError('assume takes a condition as text, such as "0 < r < 1", or a list of them')
    return tuple(_assumption(" ".join(str(text).split())) for text in texts)


def _assumption(text: str) -> Assumption:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the assumption {quoted(text)} is longer than {MAX_LENGTH} characters")
    chains = re.split(r"\band\b", text)
    assumption = Assumption(text, tuple(r for chain in chains for r in _relations(chain, text)))
    if reserved := sorted(assumption.names & RESERVED):
        raise InputError(
            f"the assumption {quoted(text)} uses {reserved[0]}, and it can restrict only parameters"
        )
    return assumption


def _relations(chain: str, text: str) -> Iterator[Relation]:
    parts = [part.strip() for part in _RELATION.split(chain)]
    symbols = [_SPELLINGS.get(symbol, symbol) for symbol in parts[1::2]]
    is_chain = symbols and all(parts) and set(symbols) <= _SIGNS.keys()
    if not is_chain or re.search(r"\bor\b|,", chain):
        raise InputError(
            f"cannot read the assumption {quoted(text)}: compare expressions by <, <=, =, !=, >= "
            'or >, as in "0 < r < 1", and give each further condition on its own'
        )
    sides = [parse_expression(side, "a side of an assumption").node for side in parts[::2]]
    for (left, right), symbol in zip(pairwise(sides), symbols, strict=True):
        subject = next((side.leaf for side in (left, right) if side.op == "name"), None)
        yield Relation(tree.add(left, tree.neg(right)), _SIGNS[symbol], subject)
