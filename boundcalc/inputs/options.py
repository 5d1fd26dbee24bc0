"""What the user says about how to read a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from boundcalc.errors import InputError

FILE_KEYS = ("eigenvalues", "covariance", "data", "hull", "signal_file", "response_file")
TABLE_KEYS = ("header", "drop", "transpose", "complete_rows", "as_is")
_MOST_DROPPED = 10**4


@dataclass(frozen=True)
class TableOptions:
    header: bool | None = None  # None leaves it to the reader
    drop: tuple[str, ...] = ()
    transpose: bool = False
    complete_rows: bool = False
    as_is: bool = False


def _switch(key: str, value: object) -> bool | None:
    if not isinstance(value, bool | np.bool_ | None):
        raise InputError(f"{key} must be true or false, not {type(value).__name__}")
    return None if value is None else bool(value)


def _columns(drop: object) -> tuple[str, ...]:
    is_single = isinstance(drop, str | bytes) or getattr(drop, "shape", None) == ()
    listed = drop if isinstance(drop, Iterable) and not is_single else [drop]
    columns = list(islice(listed, _MOST_DROPPED + 1))
    if len(columns) > _MOST_DROPPED:
        raise InputError(f"drop lists more than {_MOST_DROPPED:,} columns")
    for column in columns:
        is_place = isinstance(column, int | np.integer) and abs(int(column)) < 10**12
        if isinstance(column, bool) or not (is_place or isinstance(column, str)):
            raise InputError("drop takes names and places of columns, as in ['id', 3]")
    return tuple(dict.fromkeys(str(column).strip() for column in columns))


def table_options(given: Mapping[str, object]) -> TableOptions:
    """From values as a user gives them."""
    return TableOptions(
        header=_switch("header", given.get("header")),
        drop=_columns(given.get("drop", ())),
        transpose=bool(_switch("transpose", given.get("transpose"))),
        complete_rows=bool(_switch("complete_rows", given.get("complete_rows"))),
        as_is=bool(_switch("as_is", given.get("as_is"))),
    )


def by_file(key: str, value: object, files: Sequence[str]) -> dict[str, object]:
    """An option's value for each file. A bare one is for the first, but `as_is` is for all."""
    if value is None:
        return {}
    if key == "as_is":
        return dict.fromkeys(files, value)
    if not isinstance(value, Mapping):
        if not files and value is not False and not (isinstance(value, list | tuple) and not value):
            raise InputError(f"{key} is about a table, and the problem reads none")
        return dict.fromkeys(files[:1], value)
    for file in value.keys() - set(files):
        tables = ", ".join(files) or "none"
        raise InputError(f"{key} names {file!r}, and the problem's tables are: {tables}")
    return dict(value)
