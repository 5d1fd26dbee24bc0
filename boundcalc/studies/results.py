"""What a sweep gives: of one problem, or of several side by side."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property

from boundcalc.analysis.evaluation import NO_RESULT
from boundcalc.display import Plottable
from boundcalc.model.problem import Problem
from boundcalc.studies.columns import (
    COLUMNS,
    OUTCOME_FIELDS,
    TESTED_FIELDS,
    NumberKind,
    Scalar,
    SweepColumn,
    point_record,
    result_record,
)
from boundcalc.studies.points import Point
from boundcalc.studies.ranges import Range
from boundcalc.studies.variants import Variant
from boundcalc.theorems import catalog

SUBJECTS = ("risk", "norm", "worst-risk")


@dataclass(frozen=True, kw_only=True, repr=False)
class Sweep(Plottable):
    """The results at each point of one or two ranges. Iterating gives its `rows`.

    Attributes
    ----------
    rows : list of dict
        A flat record for each point and upper bound, as `pandas.DataFrame` takes them. The last
        range moves fastest. A point with no upper bound has one record, whose `id` is None.
    lower_bounds : list of dict
        The same for the lower bounds, so that every `bound` in `rows` is an upper one.
    contradicted : list of str
        The results whose guarantee a simulation contradicts at some point.
    interrupted : bool
        Whether the run was cut short, so that points are missing. `stop_reason` says why.

    Examples
    --------
    >>> import boundcalc
    >>> sweep = boundcalc.sweep(boundcalc.problem(n=100), "d=200,500", theorems="none")
    >>> [(row["d"], round(row["predicted_risk"], 2)) for row in sweep]
    [(200, 2.5), (500, 2.05)]
    """

    view = "sweep"

    variants: tuple[Variant, ...]
    points: tuple[Point, ...]
    chosen: tuple[str, ...]  # the results that were asked for by name
    c1: str
    c2: str
    simulate: bool
    plug_in: bool  # whether tables and plots show the paper's estimate of the risk
    columns: tuple[str, ...]
    digits: int | None
    excess: bool
    stop_reason: str | None

    def __contains__(self, item: object) -> bool:
        return item in (self.ids if isinstance(item, str) else self.rows)

    def __iter__(self) -> Iterator[dict[str, Scalar]]:
        return iter(self.rows)

    @property
    def problem(self) -> Problem | None:
        """None for a comparison."""
        return None if isinstance(self, Comparison) else self.variants[0].problem

    @property
    def ranges(self) -> tuple[Range, ...]:
        return self.variants[0].ranges

    @property
    def size(self) -> int:
        """How many points were asked for."""
        return sum(variant.size for variant in self.variants)

    @property
    def interrupted(self) -> bool:
        return self.stop_reason is not None

    @property
    def named_ids(self) -> list[str]:
        return [name for name in self.chosen if name != NO_RESULT]

    @cached_property
    def ids(self) -> list[str]:
        """The results, of both directions, in the order of `evaluate`."""
        return self._ids_at(self.points)

    def _ids_at(self, points: Iterable[Point]) -> list[str]:
        seen = {name for point in points for name in point.outcomes}
        names = self.named_ids if self.chosen else catalog.all_ids()
        theorems = [catalog.theorem(name) for name in names if name in seen or not seen]
        theorems.sort(key=lambda theorem: (-theorem.side, SUBJECTS.index(theorem.on)))
        return [theorem.id for theorem in theorems]

    @property
    def contradicted(self) -> list[str]:
        tested = [pair for p in self.points if p.simulated for pair in p.simulated.tested.items()]
        false = {name for name, test in tested if test.verdict == "contradicted"}
        return [name for name in self.ids if name in false]

    @property
    def available_columns(self) -> list[SweepColumn]:
        """Those that belong to no single result, and that this run can fill."""
        has_rows = any(variant.problem.observations for variant in self.variants)
        is_filled = {NumberKind.SIMULATED: self.simulate, NumberKind.MEASURED: has_rows}
        return [column for column in COLUMNS if is_filled.get(column.kind, True)]

    @cached_property
    def varied_names(self) -> list[str]:
        """The names of the ranges, with a prefix where another column has the name."""
        taken = {column.name for column in self.available_columns}
        taken |= {*OUTCOME_FIELDS, *TESTED_FIELDS, "problem", "norm", "spectrum", "signal"}
        return ["vary_" * (each.name in taken) + each.name for each in self.ranges]

    @cached_property
    def rows(self) -> list[dict[str, Scalar]]:
        return [row for point in self.points for row in self.rows_at(point, "upper")]

    @cached_property
    def lower_bounds(self) -> list[dict[str, Scalar]]:
        return [row for point in self.points for row in self.rows_at(point, "lower")]

    def rows_at(self, point: Point, direction: str) -> list[dict[str, Scalar]]:
        """A point that failed has a row for each result that its neighbours have."""
        variant = self.variants[point.variant]
        neighbours = (other for other in self.points if other.variant == point.variant)
        names = self._ids_at(neighbours) if point.error else point.outcomes
        outcomes = [point[name] for name in names if point[name].direction == direction]
        cells = (each.cells[at] for each, at in zip(variant.ranges, point.place, strict=True))
        varied = dict(zip(self.varied_names, cells, strict=True))
        labels = variant.labels if isinstance(self, Comparison) else {}
        start = {**labels, **varied, "n": point.n, **varied}
        own = (*OUTCOME_FIELDS, *TESTED_FIELDS * self.simulate)
        shared = point_record(point, self.available_columns)
        records = [result_record(outcome, point, own) for outcome in outcomes]
        if not records and direction == "upper":
            records = [result_record(None, point, own)]
        return [start | record | shared for record in records]


class Comparison(Sweep):
    """A `Sweep` of several problems, norms or laws of the noise.

    Each of its `rows` starts with the `problem`, `norm` or `noise_law` that it is of.

    Attributes
    ----------
    sweeps : tuple of Sweep
        The sweep of each problem alone.

    Examples
    --------
    >>> import boundcalc
    >>> both = boundcalc.sweep(["junk-l2", "not-benign"], "n=1000", theorems="none")
    >>> [(row["problem"], round(row["predicted_risk"], 2)) for row in both]
    [('junk-l2', 1.01), ('not-benign', 1.12)]
    """

    @property
    def sweeps(self) -> tuple[Sweep, ...]:
        shared = {field.name: getattr(self, field.name) for field in fields(self)}
        return tuple(
            replace(
                Sweep(**shared),
                variants=(variant,),
                points=tuple(replace(p, variant=0) for p in self.points if p.variant == index),
            )
            for index, variant in enumerate(self.variants)
        )
