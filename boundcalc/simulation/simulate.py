"""`simulate`: what really happens, and whether the bounds cover it."""

from collections.abc import Callable, Iterable
from functools import partial

from boundcalc import defaults
from boundcalc.analysis.evaluation import chosen_ids, evaluate
from boundcalc.analysis.results import Result
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.parser import Typed
from boundcalc.inputs.commands import command
from boundcalc.model.problem import Instance, Problem
from boundcalc.numerics.numbers import Real, mp, short
from boundcalc.simulation.guarantee import trial_bounds
from boundcalc.simulation.held_out import held_out
from boundcalc.simulation.planning import Plan, plan, resized
from boundcalc.simulation.results import Check, Simulation
from boundcalc.simulation.running.gathering import Paced, Progress
from boundcalc.simulation.running.parallel import local_workers
from boundcalc.simulation.running.runner import MOST_TRIALS, Completed, run_trials, usual_trials
from boundcalc.simulation.samplers.methods import NEGLIGIBLE_VARIATION
from boundcalc.simulation.samplers.noise import COUNTED_ERROR, is_counted
from boundcalc.simulation.trials import Trials
from boundcalc.simulation.validation import coverage
from boundcalc.simulation.worst_case.search import Search, is_asked_for, radius_of, search_for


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
    """Draws the model, computes the interpolators, and tests every bound that `evaluate` gives.

    By default there are as many trials as take about a quarter of a minute. With `resize`, a
    default n that no exact sampler can take is lowered. With `exact`, no variances are grouped to
    save time, so the trials can give a guarantee. Ctrl-C, or the loss of a worker or of the
    cluster, ends the run with the trials done and a `stop_reason`.
    """
    stated, problem = problem, resized(problem, exact=exact) if resize else problem
    theorems = chosen_ids(theorems)
    asked, workers = is_asked_for(problem, theorems), local_workers(jobs=jobs, scheduler=scheduler)
    chosen = plan(problem, workers=workers, worst_cases=asked, exact=exact)
    instance, design, method = chosen.instance, chosen.design, chosen.method
    trials, seed = run_options(instance, trials=trials, seed=seed)
    real = held_out(instance, design.norm, most=trials, seed=seed)  # first: Ctrl-C loses no trial
    evaluation = evaluate(problem, theorems=theorems, c1=c1, c2=c2, budget=budget)
    radius = radius_of(evaluation)
    count = trials or usual_trials(method, asked and radius is not None)
    search = search_for(chosen, radius, trials=count, asked=asked)
    draw = partial(run_trials, seed=seed, radii=search.radii, jobs=jobs, scheduler=scheduler)
    run, ball_trials = _run(draw, chosen, search, count, workers, progress)
    approximations, notes = _caveats(chosen, run.trials)
    notes += (search.note,) if search.note else ()
    if problem is not stated:
        lowered = f"n is lowered from {short(Instance(stated).n)} to {instance.n}"
        notes = (f"{lowered}, a size that can be simulated. Choose it with -n.", *notes)

    def check(result: Result) -> Check:
        if result.on != "worst-risk":
            return _check(chosen, run.trials, result, exact=not approximations)
        if search.radius is None:
            return Check(result, None, obstacle=None if result.number is None else search.obstacle)
        return _check(search.own or chosen, ball_trials, result, exact=not approximations)

    return Simulation(
        problem=problem,
        evaluation=evaluation,
        delta=float(instance.delta),
        seed=seed,
        requested=count,
        trials=run.trials,
        interrupted=run.stop_reason is not None,
        stop_reason=run.stop_reason,
        held_out=real,
        method=method.name,
        method_description=method.description,
        approximations=approximations,
        notes=notes,
        interpolates=design.rank >= design.n or design.sigma == 0,
        heavy_tailed=design.heavy_tailed,
        ball=search.radius,
        ball_trials=ball_trials,
        ball_trials_are_apart=search.own is not None,
        bounds=trial_bounds(chosen, run, exact=not approximations),
        shift=chosen.shift,
        worst_is_exact=(search.own or chosen).method.worst_is_exact,
        trace=_trace(instance),
        checks=tuple(map(check, evaluation.results)),
        lower_checks=tuple(map(check, evaluation.lower_bounds)),
    )


def planned_seconds(problem: Problem, *, trials: Typed | None, theorems: list[str]) -> float:
    """Roughly what `simulate` would spend on trials. It supposes that the ball is searched."""
    asked = is_asked_for(problem, theorems)
    chosen = plan(problem, worst_cases=asked)
    count = run_options(chosen.instance, trials=trials, seed=0)[0]
    count = count or usual_trials(chosen.method, asked)
    radius = 1.0 if asked or not theorems else None
    search = search_for(chosen, radius, trials=count, asked=asked)
    return count * chosen.method.seconds + search.count * search.seconds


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
    draw: Callable[..., Completed],
    chosen: Plan,
    search: Search,
    count: int,
    workers: int,
    progress: Progress | None,
) -> tuple[Completed, Trials]:
    """The trials, and those in which the worst case was sought."""
    own, shared = search.own, 0 if search.own else search.count
    total = count + search.count - shared

    def seconds(done: int) -> float:
        searches = min(done, shared) + max(done - count, 0)
        return (min(done, count) * chosen.method.seconds + searches * search.seconds) / workers

    def reporter(before: int) -> Progress | None:
        return progress and (lambda done, _: progress(before + done, total))

    if isinstance(progress, Paced):
        progress.expect(seconds)
    run = draw(chosen.design, chosen.method, trials=count, searched=shared, progress=reporter(0))
    if own is None or run.stop_reason:
        return run, run.trials.first(shared)
    more = draw(own.design, own.method, trials=search.count, progress=reporter(count))
    return Completed(run.trials, more.stop_reason), more.trials


def _trace(instance: Instance) -> Real:
    try:
        return instance.spectrum.split(0).power_sum(1).value
    except ComputationError:  # Only the plug-in curve needs it.
        return mp.nan


def _caveats(chosen: Plan, trials: Trials) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What makes the trials approximate, and what else their reader should know."""
    approximations = list(chosen.approximations)
    notes: list[str] = []
    design = chosen.design
    if trials.revealed.any():
        hidden = [block for block in design.blocks if block not in chosen.method.to_list]
        drawn = float(trials.revealed.mean())
        variation = drawn / mp.exp(min(block.log_count for block in hidden))
        (notes if variation <= NEGLIGIBLE_VARIATION else approximations).append(
            f"A trial drew {drawn:.0f} hidden columns on average. Their block has a Poisson count, "
            f"which changes the law by about {short(variation, 1)} in total variation."
        )
    if is_counted(design):
        notes.append(
            "‖ξ‖₂ is drawn from counts of its entries by size, with an error below "
            f"{COUNTED_ERROR:.0e} in its distribution function."
        )
    if design.heavy_tailed:
        notes.append(
            "With rank Σ within 3 of n the risk has infinite variance, and within 1 an infinite "
            "mean. Its standard error means nothing here: read the quantile."
        )
    floor = chosen.resolution**2 * design.signal_risk
    if (trials.risk < floor).any():
        notes.append(f"Risks below {floor:.0e} may be the solver's rounding.")
    return tuple(approximations), tuple(notes)


def _check(chosen: Plan, trials: Trials, result: Result, *, exact: bool) -> Check:
    if result.number is None or not len(trials):
        return Check(result, None)
    found = coverage(
        trials.on(result.on),
        trials.failed,
        threshold=_threshold(result, chosen),
        delta=float(chosen.instance.delta),
        binding=exact and result.status == "holds",
        side=result.theorem.side,
    )
    is_low = result.on == "worst-risk" and not chosen.method.worst_is_exact
    return Check(result, found, lower_estimate=is_low)


def _threshold(result: Result, chosen: Plan) -> float:
    """The bound, widened by the solvers' rounding in ŵ."""
    bound, side = float(min(result.number, 1e300)), result.theorem.side
    if result.on == "norm":
        return bound * (1 + side * chosen.resolution)
    return chosen.design.widened(bound, side * chosen.resolution)
