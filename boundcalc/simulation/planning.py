"""Whether a problem can be simulated, and if not, which smaller one can."""

import math
import os
import shlex
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from boundcalc.errors import BoundcalcError, ComputationError, InputError
from boundcalc.expressions.parser import parse_expression
from boundcalc.expressions.sums import Diverges
from boundcalc.geometry.base import body_of
from boundcalc.model.problem import Instance, Problem
from boundcalc.numerics.numbers import short
from boundcalc.prediction.fixed_point import fixed_point_of
from boundcalc.simulation.design import L2, Design
from boundcalc.simulation.grouping import grouped
from boundcalc.simulation.samplers.methods import MOST_TRIAL_SECONDS, Method, choose_method
from boundcalc.simulation.shrinkage import shrinkage_of
from boundcalc.simulation.translation import LEAST_VARIANCE, Unsimulable, translate

_QUICK_TRIAL_SECONDS = 0.15  # A ball included. Such trials give a quantile within half a minute.
_SMALLER_SIZES = (200, 100, 60, 30, 10)
_LEAST_USEFUL = 60  # The sharp bounds hold from about here.
_UNMEASURABLE = 1e-10  # The relative accuracy of a prediction.
_LARGEST = 1e100
_MOST_LOG_COUNT = 1e10


@dataclass(frozen=True)
class Plan:
    """If the variances are grouped, that moves the predicted `risk` by the relative `shift`."""

    instance: Instance
    design: Design
    method: Method
    approximations: tuple[str, ...]
    risk: float | None = None
    shift: float | None = None

    @property
    def resolution(self) -> float:
        """A relative size that the solver's error never reaches."""
        return max(self.design.resolution, self.method.tolerance)


def machine_memory() -> float:
    """Bytes of physical memory, or a modest guess where the system does not tell."""
    if not hasattr(os, "sysconf"):
        return 8e9
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def plan(
    problem: Problem, *, workers: int = 1, worst_cases: bool = False, exact: bool = False
) -> Plan:
    """How to simulate the problem, or an InputError with the estimate and a way out.

    With `worst_cases`, a sampler that gives them is preferred at any cost within the limits. With
    `exact`, only an exact one will do.
    """
    instance = Instance(problem)
    try:
        found = _plan(instance, worst_cases=worst_cases, exact=exact)
    except Unsimulable as cause:
        way_out = _way_out(instance, exact=exact)
        message = f"this problem cannot be simulated{' exactly' * exact}, since {cause}.\n{way_out}"
        raise InputError(message) from None
    if (room := int(_usable_memory() / found.method.memory)) < workers:
        raise InputError(
            f"each worker needs about {_bytes(found.method.memory)}, and this machine has "
            f"{_bytes(machine_memory())}. Use --jobs {room}"
        )
    return found


def resized(problem: Problem, *, exact: bool = False) -> Problem:
    """The problem at a smaller n, if nobody chose its n and no exact sampler can take it.

    Grouped variances count as exact here. Another approximate sampler at the full size is
    preferred to a size at which no bound holds.
    """
    if "n" not in problem.defaults:
        return problem
    instance, full = Instance(problem), None
    with suppress(Unsimulable):
        full = _plan(instance, exact=exact)
    if full and (not full.approximations or full.shift is not None):
        return problem
    smaller = _smaller(instance, exact=exact)
    if smaller is None or (full and (smaller.approximations or smaller.instance.n < _LEAST_USEFUL)):
        return problem
    return smaller.instance.problem


def _usable_memory() -> float:
    return 0.7 * machine_memory()


def _plan(instance: Instance, *, worst_cases: bool = False, exact: bool = False) -> Plan:
    if worst_cases:
        with suppress(Unsimulable):
            if not (found := worst_case_plan(instance)).approximations or not exact:
                return found
    try:
        listed = _listed_plan(instance)
    except Unsimulable:
        if exact or not (groups := _grouped_plan(instance)):
            raise
        return groups
    if exact and listed.approximations:
        raise Unsimulable("only an approximate sampler can take it")
    if exact or (not listed.approximations and _is_affordable(listed)):
        return listed
    if not (groups := _grouped_plan(instance)):
        return listed
    # A cut that the prediction cannot even measure is better than any grouping.
    if listed.approximations and groups.risk is not None:
        is_closer = _shift(listed.design, groups.risk) <= _UNMEASURABLE
        return listed if is_closer and _is_affordable(listed) else groups
    return groups if groups.method.seconds < listed.method.seconds / 2 else listed


def _is_affordable(found: Plan) -> bool:
    """A default run of the quicker trials gives a guarantee. A short list is worth a wait."""
    return found.method.seconds <= (0.5 if found.design.listed <= 30_000 else 0.06)


def exact_seconds(instance: Instance) -> float | None:
    """What an exact trial would take, if there is one."""
    with suppress(Unsimulable):
        return _plan(instance, exact=True).method.seconds
    return None


def worst_case_plan(instance: Instance) -> Plan:
    """With a sampler that gives the worst risk in a ball, or `Unsimulable`."""
    return _listed_plan(instance, worst_cases=True)


def _listed_plan(instance: Instance, *, worst_cases: bool = False) -> Plan:
    """Each variance is drawn as it is, as far as they can be listed."""
    translation = translate(instance)
    # A cut is accurate only at an n that is small beside it, as a Gram matrix needs.
    worst_cases = worst_cases or translation.is_cut_short
    return _checked(instance, translation.design, translation.truncation, worst_cases=worst_cases)


def _grouped_plan(instance: Instance) -> Plan | None:
    """For ℓ2, if the groups move the risk by little beside the spread of one trial."""
    if body_of(instance.problem).solver != L2 or instance.spectrum.rank <= instance.n:
        return None
    with suppress(ComputationError, Diverges, Unsimulable), np.errstate(all="ignore"):
        denoiser = body_of(instance.problem).denoiser_on(instance.spectrum)
        assert denoiser is not None
        fixed_point = fixed_point_of(instance, denoiser, instance.spectrum)
        if fixed_point.recovers:
            return None
        design, risk = grouped(instance, fixed_point), float(instance.sigma**2 + fixed_point.excess)
        _check_range(design)
        shift, found = _shift(design, risk), shrinkage_of(design)
        if found and shift <= max(found.spread / risk / 5, _UNMEASURABLE):
            size = f"{shift:.0e}" if shift > _UNMEASURABLE else f"under {_UNMEASURABLE:.0e}"
            note = (
                f"The variances are grouped into {len(design.blocks)} flat blocks and "
                f"{design.listed} single ones. That shifts the predicted risk by {size} of "
                f"itself, where one trial has a spread of about {found.spread / risk:.0e}."
            )
            return replace(_checked(instance, design, note), risk=risk, shift=shift)
    return None


def _shift(design: Design, risk: float) -> float:
    """How far the design's predicted risk is from this one, as a share of it."""
    found = shrinkage_of(design)
    return abs((design.sigma**2 + found.excess) / risk - 1) if found and risk else math.inf


def _checked(
    instance: Instance, design: Design, note: str | None, *, worst_cases: bool = False
) -> Plan:
    method = choose_method(design, worst_cases=worst_cases)
    if method.memory > _usable_memory() or method.seconds > MOST_TRIAL_SECONDS:
        raise Unsimulable(
            f"at n = {short(instance.n)} one trial would take "
            f"about {_bytes(method.memory)} of memory and {duration(method.seconds)}. The limits "
            f"are {_bytes(_usable_memory())} and {duration(MOST_TRIAL_SECONDS)}"
        )
    _check_range(design)
    return Plan(instance, design, method, tuple(filter(None, (note, method.approximation))))


def _check_range(design: Design) -> None:
    """Squares and reciprocals of these sizes must fit a float."""
    for name, values, least in (
        ("σ", np.array([design.sigma]), 1 / _LARGEST),
        ("a weight of the signal", np.abs(design.signal), 0),
        ("a variance", design.variances, LEAST_VARIANCE),
    ):
        if not np.all((values == 0) | (least <= values) & (values <= _LARGEST)):
            raise Unsimulable(f"{name} is outside the range {least:g} to {_LARGEST:g}")
    for block in design.blocks:
        q = design.lp.dual.p
        log_size = block.log_trace if q == 2 else block.log_variance + 2 / q * block.log_count
        if not -2 * math.log(_LARGEST) <= log_size <= math.log(_LARGEST):
            raise Unsimulable("a flat block's squared width is outside the range 1e-200 to 1e100")
        if q != 2 and block.log_count > _MOST_LOG_COUNT:
            raise Unsimulable(f"a flat block has more than exp({_MOST_LOG_COUNT:g}) coordinates")


def _smaller(instance: Instance, *, exact: bool) -> Plan | None:
    """The largest usual n with quick trials; failing that, the largest that works at all."""
    workable = []
    for n in (size for size in _SMALLER_SIZES if size < instance.n):
        with suppress(BoundcalcError):
            problem = instance.problem.with_value("n", parse_expression(n, "n"))
            workable.append(_plan(Instance(problem), exact=exact))
            if workable[-1].method.trial_seconds(1) <= _QUICK_TRIAL_SECONDS:
                return workable[-1]
    bearable = (found for found in workable if found.method.trial_seconds(1) <= 5)
    return next(bearable, workable[-1] if workable else None)


def _way_out(instance: Instance, *, exact: bool) -> str:
    if exact:
        with suppress(Unsimulable):
            _plan(instance)
            return "Without --exact, approximate trials are drawn."
    problem = instance.problem
    smaller = _smaller(instance, exact=False)
    has_command = body_of(problem).default_problem is not None
    if smaller is None:
        example = f" This works: boundcalc simulate --norm {problem.norm}"
        return "A smaller n does not help." + example * has_command
    if not (has_command and all(isinstance(x, tuple) for x in (problem.spectrum, problem.signal))):
        return f"The same command works with -n {smaller.instance.n}."
    words = ["boundcalc", "simulate"]
    for key, text in smaller.instance.problem.texts().items():
        # A split or a radius that was chosen for one n is no use at another.
        if key in ("norm", "spectrum") or key not in {*problem.defaults, "n", "split", "ball"}:
            words += [f"--{key}", str(text)]
    for name in sorted(
        problem.names("spectrum", "signal", "sigma", "delta") & {*problem.parameters}
    ):
        words += ["--set", f"{name}={problem.parameters[name].text}"]
    return f"This works: {shlex.join(words)} -n {smaller.instance.n}"


def _bytes(size: float) -> str:
    if not size < 1e300:
        return "over 1e300 bytes"
    return f"{float(f'{size / 1e9:.2g}'):g} GB"


def duration(seconds: float) -> str:
    if not seconds < 1e300:
        return "for ever"
    units = (("years", 3.156e7), ("days", 86400), ("hours", 3600), ("minutes", 60))
    unit, length = next(((u, s) for u, s in units if seconds >= 2 * s), ("seconds", 1))
    return f"{float(f'{seconds / length:.2g}'):g} {unit}"
