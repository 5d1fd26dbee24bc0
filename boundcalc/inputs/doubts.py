"""Signs in the numbers that a table is not what it is taken for. Each is a refusal.

Ordinary data must not show them, so each is something that chance hardly ever does.
"""

import re

import numpy as np

from boundcalc.inputs.table import DataTable, is_numbering, is_whole
from boundcalc.numerics.numbers import Floats

_EXAMINED = 1000  # rows
_ENOUGH_ROWS = 10  # in fewer, one of many columns of counts may rise in steps by chance
_DWARFS = 1e4  # a variance over the sum of the others. In the wine data, proline has 440.
_RESPONSE_NAME = re.compile(r"y|target|label|class|response|outcome", re.I)
_ID_NAME = re.compile(r"(?i:index|idx|(.*[ _.-])?id|id[ _.].*)|.*[a-z]I[Dd]")
_GROUP_NAME = re.compile(r"sample|subject|patient|participant|user|batch|fold|group", re.I)
_CLOCK_NAME = re.compile(r"year|date|(date|unix)?[ _]?time(stamp)?", re.I)
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average)\W*", re.I)


def is_symmetric(values: Floats) -> bool:
    corner = values[:200, :200]
    return len(values) == values.shape[1] and np.allclose(corner, corner.T, rtol=1e-4, atol=0)


def check_replicates(table: DataTable, repeats: int) -> None:
    """`repeats` rows have the features of an earlier row. Discrete features do that by chance."""
    rows = table.values[:_EXAMINED]
    if repeats <= len(table.rows) / 10:
        return
    shares = (np.unique(column, return_counts=True)[1] / len(rows) for column in rows.T)
    chance = np.prod([share @ share for share in shares])  # that two independent rows are equal
    if chance * len(table.rows) ** 2 < repeats / 1000:
        table.doubt(
            f"{repeats:,} rows repeat the features of another with a different response, so a "
            "held-out row would leave its twin in the fit",
            "If they are replicates, keep one row for each, with their mean response.",
        )


@np.errstate(all="ignore")
def stands_apart(first: Floats, below: Floats) -> bool:
    """Whether a row is like names of columns, such as wavelengths or years, beside those below."""
    usable = np.isfinite(first) & np.isfinite(below).any(axis=0)
    first, below = first[usable], below[:, usable]
    below = below[np.isfinite(below).all(axis=1)]
    count, width = below.shape
    if not count or width < 2 or len(np.unique(first)) < 0.9 * width:
        return False
    rows = np.vstack([first, below])
    steps, spread = np.diff(rows), np.ptp(below, axis=0)
    ordered = abs(np.sign(steps).sum(axis=1)) == width - 1
    even = ordered & (np.ptp(steps, axis=1) <= 0.02 * abs(steps[:, 0]))
    years = ((rows >= 1800) & (rows <= 2100) & (rows % 1 == 0)).all(axis=1)
    far = (abs(first - np.median(below, axis=0)) > 5 * spread) & (spread > 0)
    is_whole_over_fractions = is_whole(first) and np.mean(below % 1 != 0) > 0.75
    is_like_names = count > 2 and (is_whole_over_fractions or (even[0] and width > 2))
    return bool(
        (far.mean() >= 0.75 and ((count - 1) * width >= 10 or is_like_names))
        or (is_whole_over_fractions and below.size >= 8 and width >= (3 if ordered[0] else 6))
        or (years[0] and ordered[0] and not years[1:].any() and below.size >= 6)
        or (even[0] and width >= 6 and not even[1:].any())
        or (ordered[0] and width >= 12 and not ordered[1:].any())
    )


def check_first_row(table: DataTable, *, vector: bool) -> None:
    grid, row, width = table.grid, int(table.rows[0]), len(table.columns)
    if table.options.header is not None:
        return
    if grid.names and all(re.fullmatch(r"-?\d+\.[\d.]+(e[-+]?\d+)?", x) for x in grid.names):
        table.doubt(
            f"its column names are numbers, such as {grid.names[0]}, and may be its first row",
            "If so, read the file again with pandas' header=None.",
        )
    if len(table.rows) == 1:
        return
    cells = [grid.cell(row, column) for column in table.columns[:20]]
    starts = (0, 1) if width >= 4 else (0,)
    is_numbered = any(cells == [str(i + start) for i in range(len(cells))] for start in starts)
    values = grid.values[table.rows[:_EXAMINED]][:, table.columns]
    is_apart = not (vector and width == 2) and stands_apart(values[0], values[1:])
    if table.header and (
        is_apart or (is_numbered and width > 1 and not np.any(values[1:] % 1 == 0))
    ):
        table.doubt(f"{grid.quoted(row)} may be a second header", "If it is, delete it.")
    elif not table.header and (is_apart or (is_numbered and grid.free_form)):
        table.doubt(
            f"{grid.quoted(row)} may be a header",
            "If it is, give --header. If it is values, give --no-header.",
        )


def check_rows(table: DataTable) -> None:
    """A blank line in a single column may be an empty cell, and comments and totals are no rows."""
    grid, rows = table.grid, table.rows
    if table.width == 1 and grid.free_form:
        gaps = np.flatnonzero(np.diff(rows) > 1)
        is_double_spaced = len(gaps) == len(rows) - 1 > 2
        for row in [] if is_double_spaced else rows[gaps].tolist():
            if row + 1 not in grid.comments and row + 2 not in grid.comments:
                table.doubt(
                    f"line {row + 2} is blank, so a value may be missing",
                    "Fill it in, or delete the line.",
                )
                break
    marked = [row for row in grid.comments if row >= rows[0] and row in grid.text]
    if 0 < len(marked) < len(rows):
        table.doubt(
            f"{grid.quoted(marked[0])} is read as a row, but may be a comment",
            "If it is a comment, delete it.",
        )
    if (column := table.label_column) is not None:
        for row, cells in grid.text.items():
            if row > rows[0] and _SUMMARY.fullmatch(cells.get(column, "")):
                table.doubt(f"{grid.quoted(row)} may sum up other rows", "If it does, delete it.")


def _rises_in_equal_steps(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(steps[0] and np.ptp(steps) <= 0.01 * abs(steps[0]))


@np.errstate(all="ignore")
def _odd_columns(table: DataTable) -> dict[int, str]:
    """The columns whose values are those of an identifier or a clock, with the reason."""
    values = table.values
    count, width = values.shape
    sample = values[:: 1 + count // _EXAMINED]
    whole = np.all(sample % 1 == 0, axis=0)
    is_telling = count >= _ENOUGH_ROWS or whole.sum() <= min(2, width - 1)
    reasons: dict[int, str] = {}
    if count >= (3 if is_telling else 5) and is_numbering(values[:, 0]):
        reasons[0] = "numbers the rows"
    if is_telling and count >= 5:
        for j in np.flatnonzero(abs(np.sign(np.diff(sample, axis=0)).sum(0)) == len(sample) - 1):
            if _rises_in_equal_steps(values[:, j]):
                reasons.setdefault(int(j), "moves in equal steps through all the rows")
        spanning = np.flatnonzero(whole & (np.ptp(values, axis=0) == count - 1))
        if len(spanning) <= max(1, width / 2):  # or else they are all ranks
            for j in (j for j in spanning if len(np.unique(values[:, j])) == count):
                reasons.setdefault(int(j), "is a shuffle of the row numbers")
    variances = sample.var(axis=0)
    order = np.argsort(-variances)
    for k in (1, 2):
        top, rest = order[:k], variances[order[k:]].sum()
        if count >= 4 and whole[top].all() and 0 < _DWARFS * rest < variances[top].min():
            for j in top:
                reasons.setdefault(int(j), "is whole, and dwarfs the other columns")
    return {table.columns[j]: reason for j, reason in reasons.items()}


def _by_name(table: DataTable, column: int) -> str | None:
    name = table.name_of(column)
    if _RESPONSE_NAME.fullmatch(name):
        is_coordinate = len(name) == 1 and {"x", "X"}.intersection(table.header)
        return None if is_coordinate else "is named like a response"
    if _ID_NAME.fullmatch(name) or (_GROUP_NAME.fullmatch(name) and is_whole(table.column(column))):
        return "is named like an identifier"
    if _CLOCK_NAME.fullmatch(name):
        values = table.column(column)
        return "is named like a clock" if is_whole(values) or min(np.diff(values)) >= 0 else None
    return None


def check_features(table: DataTable, *, has_response: bool) -> None:
    """All the doubtful columns are named at once, since --as-is would keep them all."""
    if len(table.rows) > 2 and is_symmetric(table.values):
        table.doubt("it is a symmetric matrix", "If it is Σ itself, give it with --covariance.")
    if len(table.rows) < 2:
        return
    named = {j: reason for j in table.columns if (reason := _by_name(table, j))}
    if not (reasons := dict(sorted((_odd_columns(table) | named).items())[:8])):
        return
    drops = " ".join(table.option("--drop", j) for j in reasons)
    advice = f"Leave out what is no feature, with {drops}."
    if len(reasons) == len(table.columns):
        advice = "No other column is left to be a feature."
    responses = [j for j in reasons if _RESPONSE_NAME.fullmatch(table.name_of(j))]
    if responses and not has_response:
        advice += f" {table.option('--response', responses[0])} predicts that column."
    causes = (f"{table.called(j)} {reason}" for j, reason in reasons.items())
    table.doubt(", and ".join(causes), advice)


def check_points(table: DataTable) -> None:
    """Points are often on a lattice, so only a first column of row numbers is doubtful."""
    column = table.columns[0]
    is_coordinate = re.fullmatch(r"x_?[01]?", table.name_of(column), re.I)
    has_index = (
        len(table.rows) > 2 and len(table.columns) > 1 and is_numbering(table.column(column))
    )
    if table.grid.free_form and has_index and table.label_column is None and not is_coordinate:
        table.doubt(
            f"{table.called(column)} numbers the rows",
            f"If it is no coordinate, give {table.option('--drop', column)}.",
        )


def check_one_or_two(table: DataTable) -> None:
    if table.grid.may_be_one_column and len(table.columns) == 2:
        row = next(row for row in table.rows if len(table.grid.cells(row)) == 2)
        table.doubt(
            f"the two cells in {table.grid.quoted(row)} may be one number, with a decimal comma "
            "or a thousands mark",
            "For one, write it like 1234.5. For two, add a header such as 'value,count'.",
        )
