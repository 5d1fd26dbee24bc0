"""The two ways in which a question goes unanswered."""

from collections.abc import Iterable
from difflib import get_close_matches


class BoundcalcError(Exception):
    """Base of the errors whose message is meant for the user."""


class InputError(BoundcalcError, ValueError):
    """The input is wrong. The command line exits with status 2."""


class ComputationError(BoundcalcError, ArithmeticError):
    """A method could not vouch for its result. The command line exits with status 1."""


class InputWarning(UserWarning):
    """The category of warnings about input. A doubt that could change a result is never one of
    them, but an `InputError`."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown word."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    if close:
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    return f"Choose from: {', '.join(choices)}."
