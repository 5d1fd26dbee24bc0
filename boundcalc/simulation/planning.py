"""Whether and how a problem can be simulated, and if not, at which smaller n it can."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from boundcalc.errors import BoundcalcError, ComputationError, InputError
from boundcalc.expressions.parser import parse_expression
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.numerics.numbers import short
from boundcalc.simulation.design import Design, Fit
from boundcalc.simulation.grouping import grouped
from boundcalc.simulation.samplers.base import Method
from boundcalc.simulation.samplers.methods import MOST_TRIAL_SECONDS, choose_method
from boundcalc.simulation.translation import LEAST_VARIANCE, Unsimulable, prediction_for, translate

_QUICK_TRIAL_SECONDS = 0.15  # A ball included. Such trials give a quantile within half a minute.
_SMALLER_SIZES = (200, 100, 60, 30, 10)
_LEAST_USEFUL_N = 60  # The sharp bounds hold from about here.
_UNMEASURABLE = 1e-10  # The relative accuracy of a prediction.
_LARGEST = 1e100
_SHORT_LIST = 30_000  # coordinates


@dataclass(frozen=True)
class Plan:
    """A design and its sampler. If the design only approximates Σ, `simplification` says how, and
    `shift` by what share that moves the predicted risk."""

    instance: Instance
    design: Design
    method: Method
    simplification: str | None = None
    shift: float | None = None

    @property
    def approximations(self) -> tuple[str, ...]:
        """Why the trials lack the problem's exact law, if they do."""
        return tuple(filter(None, (self.simplification, self.method.approximation)))

    @property
    def resolution(self) -> float:
        """A relative error in ŵ that the sampler never reaches."""
        return self.method.resolution or self.design.resolution


def machine_memory() -> float:
    """Bytes of physical memory, or a modest guess where the system does not tell."""
    if not hasattr(os, "sysconf"):
        return 8e9
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _usable_memory() -> float:
    return 0.7 * machine_memory()


def plan(
    problem: Problem,
    *,
    workers: int = 1,
    worst_cases: bool = False,
    exact: bool = False,
    resize: bool = False,
) -> Plan:
    """How to simulate the problem, or an InputError with the estimate and a way out.

    With `worst_cases`, a sampler that gives them is preferred at any cost within the limits. With
    `exact`, only an exact one will do. With `resize`, an n that nobody chose may be lowered.
    """
    instance = Instance(problem)
    if resize and "n" in problem.defaults:
        instance = _resized(instance, worst_cases, exact)
    try:
        chosen = _plan(instance, worst_cases, exact)
    except Unsimulable as cause:
        refusal = f"this problem cannot be simulated{' exactly' * exact}, since {cause}."
        raise InputError(f"{refusal}\n{_way_out(instance, exact)}") from None
    if (room := int(_usable_memory() / chosen.method.memory)) < workers:
        raise InputError(
            f"each worker needs about {_bytes(chosen.method.memory)}, and this machine has "
            f"{_bytes(machine_memory())}. Use --jobs {room}"
        )
    return chosen


def worst_case_plan(instance: Instance) -> Plan:
    """With a sampler that gives the worst risk in a ball, or `Unsimulable`."""
    return instance.cached(_listed_plan, True)


def exact_seconds(instance: Instance) -> float | None:
    """What an exact trial would take, if there is one."""
    with suppress(Unsimulable):
        return _plan(instance, False, True).method.seconds
    return None


def _plan(instance: Instance, worst_cases: bool, exact: bool) -> Plan:
    if worst_cases and not instance.estimator.penalty:
        with suppress(Unsimulable):
            if not ((searching := worst_case_plan(instance)).approximations and exact):
                return searching
    try:
        design, truncation = instance.cached(translate)
        if truncation and (
            exact or (design.listed > _SHORT_LIST and instance.cached(_grouped_plan))
        ):
            raise Unsimulable("only an approximate sampler can take it")
        listed = instance.cached(_listed_plan, False)
    except Unsimulable:
        if exact or not (groups := instance.cached(_grouped_plan)):
            raise
        return groups
    if exact and listed.approximations:
        raise Unsimulable("only an approximate sampler can take it")
    # A default run of exact trials gives a guarantee, so they are worth a wait.
    bearable = 0.01 if listed.simplification else 0.5 if design.listed <= _SHORT_LIST else 0.06
    is_good = listed.method.seconds <= bearable and (listed.shift or 0) <= _UNMEASURABLE
    if exact or is_good or not (groups := instance.cached(_grouped_plan)):
        return listed
    is_closer = (groups.shift or 0) < (listed.shift or 0)
    return groups if is_closer or groups.method.seconds < listed.method.seconds / 2 else listed


def _listed_plan(instance: Instance, worst_cases: bool) -> Plan:
    """Each variance is drawn as it is, as far as they can be listed."""
    design, truncation = instance.cached(translate)
    listed = _within_limits(instance, design, worst_cases)
    return _measured(listed, truncation) if truncation else listed


def _grouped_plan(instance: Instance) -> Plan | None:
    """Similar variances are drawn as flat blocks, if the estimator has a way to group them."""
    with suppress(Unsimulable), np.errstate(all="ignore"):
        if design := grouped(instance):
            blocks, singles = len(design.blocks), len(np.unique(design.variances))
            sentence = f"The variances are grouped into {blocks + singles} values."
            return _measured(_within_limits(instance, design, False), sentence)
    return None


def _measured(rough: Plan, simplification: str) -> Plan:
    """The plan with its shift, if that is far below the spread of one trial, which is about the
    excess risk over √n. Otherwise the trials would have a wrong mean, so it is refused."""
    instance, design = rough.instance, rough.design
    true = prediction_for(instance)
    risk = instance.sigma**2 + true.excess
    try:
        drawn = design.sigma**2 + design.fixed_point(true.denoiser).excess
    except ComputationError:
        drawn = math.inf
    shift = float(abs(drawn - risk) / (risk or 1))
    if not shift <= max(0.05 * true.excess / (risk or 1) / math.sqrt(instance.n), _UNMEASURABLE):
        raise Unsimulable(
            "it has too many variances to draw, and those that can be drawn have a predicted "
            f"risk of {short(drawn)} in place of {short(risk)}"
        )
    size = f"{shift:.0e}" if shift > _UNMEASURABLE else f"under {_UNMEASURABLE:.0e}"
    sentence = f"{simplification} That shifts the predicted risk by {size} of itself."
    return replace(rough, simplification=sentence, shift=shift)


def _within_limits(instance: Instance, design: Design, worst_cases: bool) -> Plan:
    if design.fit == Fit.OTHER_PENALTY:
        raise InputError("the simulator takes a penalty only for l2 (ridge) and l1 (the lasso)")
    _check_range(design)
    method = choose_method(design, worst_cases=worst_cases)
    if method.memory > _usable_memory() or method.seconds > MOST_TRIAL_SECONDS:
        cost = f"about {_bytes(method.memory)} of memory and {duration(method.seconds)}"
        raise Unsimulable(
            f"at n = {short(instance.n)} one trial would take "
            f"{cost if method.memory < 1e30 else 'more memory than any machine has'}. The limits "
            f"are {_bytes(_usable_memory())} and {duration(MOST_TRIAL_SECONDS)}"
        )
    return Plan(instance, design, method)


def _check_range(design: Design) -> None:
    """Squares and reciprocals of these sizes must fit a float."""
    for name, values, least in (
        ("σ", np.array([design.sigma]), 1 / _LARGEST),
        ("n times the penalty", np.array([design.total_penalty]), 1 / _LARGEST),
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


def _resized(instance: Instance, worst_cases: bool, exact: bool) -> Instance:
    """The problem at a smaller n, if no sampler can take it as it is.

    A measured shift counts as exact here. Another approximate sampler at the full size is
    preferred to a size at which no bound holds.
    """
    full = None
    with suppress(Unsimulable):
        full = worst_case_plan(instance) if worst_cases else _plan(instance, False, exact)
    if full and not full.method.approximation:
        return instance
    smaller = _smaller(instance, worst_cases, exact)
    if smaller is None:
        return instance
    is_useful = not smaller.approximations and smaller.instance.n >= _LEAST_USEFUL_N
    return smaller.instance if is_useful or not full else instance


def _smaller(instance: Instance, worst_cases: bool, exact: bool) -> Plan | None:
    """The largest usual n with quick trials; failing that, the largest that works at all."""
    workable = []
    for n in (size for size in _SMALLER_SIZES if size < instance.n):
        with suppress(BoundcalcError):
            problem = instance.problem.with_value("n", parse_expression(n, "n"))
            workable.append(_plan(Instance(problem), worst_cases, exact))
            if workable[-1].method.trial_seconds(1) <= _QUICK_TRIAL_SECONDS:
                return workable[-1]
    bearable = (smaller for smaller in workable if smaller.method.trial_seconds(1) <= 5)
    return next(bearable, workable[-1] if workable else None)


def _way_out(instance: Instance, exact: bool) -> str:
    if exact:
        with suppress(Unsimulable):
            _plan(instance, False, False)
            return "Without --exact, approximate trials are drawn."
    if smaller := _smaller(instance, False, False):
        return f"The same command works with -n {smaller.instance.n}."
    return "A smaller n does not help."


def _bytes(size: float) -> str:
    return f"{float(f'{size / 1e9:.2g}'):g} GB"


def duration(seconds: float) -> str:
    units = (("years", 3.156e7), ("days", 86400), ("hours", 3600), ("minutes", 60))
    unit, length = next(((u, s) for u, s in units if seconds >= 2 * s), ("seconds", 1))
    return f"{float(f'{seconds / length:.2g}'):g} {unit}"
