"""`sweep`: the results, and if asked a simulation, at each point of one or two ranges."""

from collections.abc import Iterable

from boundcalc import defaults
from boundcalc.analysis.evaluation import chosen_ids
from boundcalc.calls import checked
from boundcalc.errors import InputError
from boundcalc.expressions.parser import Typed
from boundcalc.geometry.base import body_of
from boundcalc.simulation.running.gathering import Progress, counter
from boundcalc.simulation.running.parallel import local_workers, ordered_map
from boundcalc.studies.columns import checked_columns
from boundcalc.studies.ranges import Vary
from boundcalc.studies.results import Comparison, Sweep
from boundcalc.studies.tasks import SweepTask
from boundcalc.studies.variants import Problems, sweep_variants

_MOST_DIGITS = 15
_FIGURE_1 = "figure-1"  # the recipe whose subject is the paper's estimate of the risk


@checked
def sweep(
    problem: Problems,
    vary: Vary = (),
    *,
    theorems: str | Iterable[str] = (),
    c1: Typed = defaults.C1,
    c2: Typed = defaults.C2,
    budget: Typed = defaults.BUDGET,
    simulate: bool = False,
    plug_in: bool = False,
    trials: Typed | None = None,
    seed: Typed | None = None,
    columns: str | Iterable[str] = (),
    digits: int | None = None,
    excess: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Evaluate a problem, and perhaps simulate it, at each value of one or two ranges.

    A point that fails keeps its rows, with the reason, unless the input is bad at every point.

    Parameters
    ----------
    problem : Problem or recipe, or a list or dict of them
        Several problems are compared side by side. A dict gives them their names.
    vary : str, list of str or dict
        As `--vary` takes it, or as in {"n": "100:1e6:log20", "penalty": [0, 0.1, "best"]}.
        `norm` and `noise` may be varied as well, and do not count among the two ranges.
    theorems, c1, c2, budget
        As in `evaluate`. With `theorems="none"` no bound is evaluated.
    simulate : bool
        Also run `simulate` at each point, with these `trials` and always this `seed`.
    plug_in : bool
        Show the simulated ‖ŵ‖₂² Tr Σ/n, the paper's estimate of the risk for ℓ2.
    columns : str or list of str
        The columns of the table, and of CSV, as `--columns` names them.
    digits : int, optional
        Significant digits in the table. Guarantees are rounded outwards.
    excess : bool
        Show each risk less σ², in the table and the plot.
    jobs, scheduler
        Share the points among so many local workers, or on the Dask cluster at this address.
    progress : function, optional
        Called with the number of points done and their total.

    Returns
    -------
    Sweep
        It is a `Comparison` if there is a list of problems, or a range of `norm` or `noise`.

    Examples
    --------
    >>> import boundcalc
    >>> sweep = boundcalc.sweep("junk-l2", {"n": [10**6, 10**8]}, theorems="theorem-5")
    >>> [round(row["bound"], 3) for row in sweep.rows]
    [1.405, 1.038]
    """
    variants, chosen = sweep_variants(problem, vary), tuple(chosen_ids(theorems))
    euclidean = [each.problem for each in variants if body_of(each.problem).is_euclidean]
    if not simulate and (trials, seed) != (None, None):
        raise InputError("--trials and --seed go with --simulate")
    if plug_in and not (simulate and euclidean):
        raise InputError("--plug-in goes with --simulate and the ℓ2 norm")
    if digits is not None and not 1 <= digits <= _MOST_DIGITS:
        raise InputError(f"digits must be from 1 to {_MOST_DIGITS}, not {digits}")
    stated = ["problem", "noise_law", *(key for each in variants for key in each.problem.texts())]
    stated += [prefix + each.name for each in variants[0].ranges for prefix in ("", "vary_")]
    columns = checked_columns(columns, stated=stated, chosen=chosen, simulate=simulate)
    task = SweepTask(
        variants=variants,
        evaluating={"theorems": chosen, "c1": c1, "c2": c2, "budget": budget},
        simulating={"trials": trials, "seed": seed or 0} if simulate else None,
        workers=local_workers(jobs=jobs, scheduler=scheduler),
    )
    places = [(index, place) for index, each in enumerate(variants) for place in each.places()]
    advance = counter(progress, len(places))
    points = ordered_map(
        task, places, jobs=jobs, scheduler=scheduler, on_value=lambda _: advance(1), gaps=True
    )
    errors = [point.error for point in points.values if isinstance(point.error, InputError)]
    if len(errors) == len(places):
        raise variants[0].blamed(errors[0])
    return (Comparison if variants[0].labels else Sweep)(
        variants=variants,
        points=tuple(points.values),
        chosen=chosen,
        c1=str(c1),
        c2=str(c2),
        simulate=simulate,
        plug_in=simulate and (plug_in or any(each.recipe == _FIGURE_1 for each in euclidean)),
        columns=columns,
        digits=digits,
        excess=excess,
        stop_reason=points.stop_reason,
    )
