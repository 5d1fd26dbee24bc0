"""What it means, to a reader who has not seen the proof, that a hypothesis fails."""

from dataclasses import dataclass

import sympy


@dataclass(frozen=True)
class FailureWording:
    text: str
    after: sympy.Basic | None = None  # if this hypothesis fails too, it is the real cause


WORDINGS: dict[sympy.Basic, FailureWording] = {}


def assumption(
    relation: sympy.Basic, failure: str, after: sympy.Basic | None = None
) -> sympy.Basic:
    """Records the words for a hypothesis that fails, or for a term that makes one fail."""
    WORDINGS[relation] = FailureWording(failure, after)
    return relation
