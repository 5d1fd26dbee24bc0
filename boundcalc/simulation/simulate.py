"""`simulate`: what really happens, and whether the bounds cover it."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from boundcalc import defaults
from boundcalc.analysis.evaluation import chosen_ids, evaluate
from boundcalc.analysis.results import Result
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.parser import Typed
from boundcalc.held_out.measurement import held_out
from boundcalc.inputs.commands import command
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.numerics.numbers import Real, mp, short
from boundcalc.simulation.guarantee import trial_bounds
from boundcalc.simulation.planning import Plan, plan
from boundcalc.simulation.results import Check, Simulation
from boundcalc.simulation.running.gathering import Progress
from boundcalc.simulation.running.parallel import local_workers
from boundcalc.simulation.running.runner import MOST_TRIALS, Run, run_trials, usual_trials
from boundcalc.simulation.samplers.noise import COUNTED_ERROR, is_counted
from boundcalc.simulation.trials import Trials
from boundcalc.simulation.validation import coverage
from boundcalc.simulation.worst_case.search import BallSearch, is_asked_for, radius_of, search_for


@command
def simulate(
    problem: Problem,
    *,
    trials: Typed | None = None,
    seed: Typed = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    theorems: str | Iterable[str] = (),
    c1: Typed = defaults.C1,
    c2: Typed = defaults.C2,
    budget: Typed = defaults.BUDGET,
    resize: bool = False,
    exact: bool = False,
    progress: Progress | None = None,
) -> Simulation:
    """Draws the model, fits ŵ in each trial, and tests every bound that `evaluate` gives.

    Ctrl-C, or the loss of a worker or of the cluster, ends the run with the trials done.

    Parameters
    ----------
    problem : Problem, str or path
        The problem, or a recipe. With a penalty, ŵ is ridge or the lasso.
    trials : int, optional
        How many to draw. By default, as many as take about 15 seconds.
    seed : int
        It gives the same trials whatever `jobs` and `scheduler` are.
    jobs : int
        The number of local workers, or -1 for all cores.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    theorems, c1, c2, budget
        As in `evaluate`. `theorems="none"` tests no bound.
    resize : bool
        Whether to lower a default n that no sampler can take.
    exact : bool
        Whether to refuse approximate trials, which give no guarantee.
    progress : callable, optional
        Called with the number of trials done and their total.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> import boundcalc
    >>> ridge = boundcalc.problem(d=1200, signal="10: 1/2", n=300, penalty=1.6)
    >>> simulation = boundcalc.simulate(ridge, trials=1000, theorems="none")
    >>> round(simulation.risk.mean, 1), simulation.trials.risk.shape
    (3.1, (1000,))
    """
    theorems = chosen_ids(theorems)
    asked, workers = is_asked_for(problem, theorems), local_workers(jobs=jobs, scheduler=scheduler)
    chosen = plan(problem, workers=workers, worst_cases=asked, exact=exact, resize=resize)
    instance, design, method = chosen.instance, chosen.design, chosen.method
    trials, seed = run_options(instance, trials=trials, seed=seed)
    real = held_out(instance, most=trials, seed=seed)  # first: Ctrl-C loses no trial
    evaluation = evaluate(instance.problem, theorems=theorems, c1=c1, c2=c2, budget=budget)
    radius = radius_of(evaluation)
    count = trials or usual_trials(method, asked and radius is not None)
    search = search_for(chosen, radius, trials=count, asked=asked)
    draw = partial(run_trials, seed=seed, radii=search.radii, jobs=jobs, scheduler=scheduler)
    run, ball_trials = _run(draw, chosen, search, count, progress)
    notes = [*_notes(chosen, run.trials), method.note, search.note]
    if instance.problem is not problem:
        lowered = f"n is lowered from {short(Instance(problem).n)} to {instance.n}"
        notes.insert(0, f"{lowered}, a size that can be simulated. Choose it with -n.")

    def check(result: Result) -> Check:
        if result.on != "worst-risk" or result.number is None:
            return _check(chosen, run.trials, result)
        if search.radius is None:
            return Check(result, None, untested_reason=search.untested_reason)
        return _check(search.separate or chosen, ball_trials, result)

    return Simulation(
        problem=instance.problem,
        evaluation=evaluation,
        delta=float(instance.delta),
        named=tuple(theorems),
        seed=seed,
        requested=count,
        trials=run.trials,
        stop_reason=run.stop_reason,
        held_out=real,
        method=method.name,
        method_description=method.description,
        approximations=chosen.approximations,
        notes=tuple(filter(None, notes)),
        interpolates=not design.total_penalty and (design.rank >= design.n or design.sigma == 0),
        heavy_tailed=design.heavy_tailed,
        ball=search.radius,
        ball_trials=ball_trials,
        ball_trials_are_apart=search.separate is not None,
        bounds=trial_bounds(chosen, run),
        shift=chosen.shift,
        worst_is_exact=(search.separate or chosen).method.worst_is_exact,
        trace=_trace(instance),
        all_checks=tuple(map(check, (*evaluation.results, *evaluation.lower_bounds))),
    )


def run_options(instance: Instance, *, trials: Typed | None, seed: Typed) -> tuple[int | None, int]:
    """The number of trials and the seed, checked."""
    if trials is not None:
        trials = _whole(instance, trials, "the number of trials", least=1, most=MOST_TRIALS)
    return trials, _whole(instance, seed, "the seed", least=0, most=2**64 - 1)


def _whole(instance: Instance, typed: Typed, role: str, *, least: int, most: int) -> int:
    value = instance.option(typed, role)
    if not least <= value <= most or abs(value - mp.nint(value)) > 1e-15:
        raise InputError(
            f"{role} must be a whole number from {least} to {most}, not {short(value, 12)}"
        )
    return int(mp.nint(value))


def _run(
    draw: Callable[..., Run],
    chosen: Plan,
    search: BallSearch,
    count: int,
    progress: Progress | None,
) -> tuple[Run, Trials]:
    """The trials, and those in which the worst case was sought."""
    separate, shared = search.separate, 0 if search.separate else search.count
    total = count + search.count - shared

    def reporter(before: int) -> Progress | None:
        return progress and (lambda done, _: progress(before + done, total))

    run = draw(chosen.design, chosen.method, trials=count, searched=shared, progress=reporter(0))
    if separate is None or run.stop_reason:
        return run, run.trials.first(shared)
    more = draw(separate.design, separate.method, trials=search.count, progress=reporter(count))
    return Run(run.trials, more.stop_reason), more.trials


def _trace(instance: Instance) -> Real:
    try:
        return instance.spectrum.split(0).power_sum(1).value
    except ComputationError:  # Only the plug-in curve needs it.
        return mp.nan


def _notes(chosen: Plan, trials: Trials) -> Iterator[str]:
    """What the reader of the trials should know, though their law is exact."""
    design = chosen.design
    if is_counted(design):
        yield (
            "‖ξ‖₂ is drawn from counts of its entries by size, with an error below "
            f"{COUNTED_ERROR:.0e} in its distribution function."
        )
    if design.heavy_tailed:
        yield (
            "With rank Σ within 3 of n the risk has infinite variance, and within 1 an infinite "
            "mean. Its standard error means nothing here: read the quantile."
        )
    floor = chosen.resolution**2 * design.signal_risk
    if not design.sigma and (trials.risk < floor).any():
        yield f"A risk below {floor:.0e} is exact recovery, up to the solver's rounding."


def _check(chosen: Plan, trials: Trials, result: Result) -> Check:
    if result.number is None or not len(trials):
        return Check(result, None)
    # The bound is widened by the solver's rounding in ŵ, which is no violation.
    bound, side = float(min(result.number, 1e300)), result.theorem.side
    slack = side * chosen.resolution
    tested = coverage(
        trials.on(result.on),
        trials.failed,
        threshold=bound * (1 + slack)
        if result.on == "norm"
        else chosen.design.widened(bound, slack),
        delta=float(chosen.instance.delta),
        binding=not chosen.approximations and result.status == "holds",
        side=side,
    )
    is_low = result.on == "worst-risk" and not chosen.method.worst_is_exact
    return Check(result, tested, lower_estimate=is_low)
