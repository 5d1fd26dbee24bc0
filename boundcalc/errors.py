"""The two ways in which a question goes unanswered."""

from collections.abc import Iterable
from difflib import get_close_matches


class BoundcalcError(Exception):
    """The base of the errors whose message is meant for the user.

    Examples
    --------
    >>> import boundcalc
    >>> try:
    ...     boundcalc.problem("junk-l3")
    ... except boundcalc.BoundcalcError as error:
    ...     print(error)
    there is no recipe 'junk-l3'. Did you mean 'junk-l2'?
    """


class InputError(BoundcalcError, ValueError):
    """The input is wrong, or in doubt. The command line exits with status 2.

    Examples
    --------
    >>> import boundcalc
    >>> boundcalc.problem(d="3: 1")
    Traceback (most recent call last):
    boundcalc.errors.InputError: d is a count of coordinates; blocks go in --spectrum
    """


class ComputationError(BoundcalcError, ArithmeticError):
    """A method could not vouch for its result. The command line exits with status 1.

    Examples
    --------
    >>> import boundcalc
    >>> issubclass(boundcalc.ComputationError, boundcalc.BoundcalcError)
    True
    """


class InputWarning(UserWarning):
    """The category for warnings about input, which a program may filter.

    A doubt that could change a result is never a warning, but an `InputError`.

    Examples
    --------
    >>> import warnings
    >>> import boundcalc
    >>> with warnings.catch_warnings(action="error", category=boundcalc.InputWarning):
    ...     boundcalc.problem(eigenvalues=[2, 1]).norm
    'l2'
    """


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown word."""
    choices = list(known)
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower_case, n=1)
    if close:
        return f"Did you mean {by_lower_case[close[0]]!r}?"
    return f"Choose from: {', '.join(choices)}."
