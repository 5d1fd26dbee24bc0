"""How large an input may be. Each limit is checked before the memory is taken."""

import math

from boundcalc.errors import InputError

MAX_NUMBERS = 10**8
MAX_TEXT_BYTES = 3 * 10**9
MAX_LINE_CHARACTERS = 25 * 10**6
MAX_LINES_WITH_TEXT = 2 * 10**7
MAX_WORKBOOK_BYTES = 5 * 10**8
_ALLOWANCE = 1.01  # for a header and row labels


def check_size(size: int, limit: int, unit: str, name: str, advice: str = "") -> None:
    if size > limit:
        raise InputError(
            f"{name} is too large: it has at least {size:,} {unit}, and the limit is {limit:,}."
            f" {advice}".rstrip()
        )


def check_shape(name: str, *shape: int) -> None:
    if (size := math.prod(shape)) > _ALLOWANCE * MAX_NUMBERS:
        check_size(size, MAX_NUMBERS, "numbers", name)
