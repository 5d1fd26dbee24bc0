"""The view of a simulation: what `simulate` prints and saves."""

import csv
import io
import math
from dataclasses import asdict

import numpy as np

from boundcalc.inputs.table import counted
from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.report.caveats import bound_cell, radius, rounded
from boundcalc.report.document import (
    Column,
    Document,
    Fields,
    Heading,
    Line,
    Math,
    Paragraph,
    Styled,
    Table,
    inlines,
    joined,
)
from boundcalc.report.evaluation import ORIGINS, by_claim, references, result_row
from boundcalc.report.held_out import held_out_blocks, held_out_columns, held_out_members
from boundcalc.report.numbers import json_number, number, outwards
from boundcalc.report.prediction import predicted_members
from boundcalc.report.problem import problem_blocks, problem_columns
from boundcalc.simulation.results import Check, Simulation
from boundcalc.simulation.validation import SIGNIFICANCE, Summary, Verdict

_SUMMARY_COLUMNS = (
    Column("quantity"),
    Column("mean", "right"),
    Column("std. error", "right"),
    Column("1 − δ quantile", "right"),
)
_CHECK_COLUMNS = (
    Column("result", least=13),
    Column("bound", "right", least=9),
    Column("ratio", "right", least=7),
    Column("violations", "right"),
    Column("p", "right"),
    Column("verdict", "prose"),
)


def _run(simulation: Simulation) -> Document:
    done = f"{len(simulation.trials):,}"
    if simulation.interrupted:
        done += f" of {simulation.requested:,} (interrupted: {simulation.stop_reason})"
    method = f"{simulation.method}: {simulation.method_description}"
    method += "" if simulation.approximations else "; exact in law"
    faults = [("", "no interpolator", "rank Σ < n, so ŵ is least squares")] * (
        not simulation.interpolates
    )
    faults += [("", "approximate", text) for text in simulation.approximations]
    faults += [("failed", counted(n, "trial"), why) for why, n in simulation.failures.items()]
    pairs: list[tuple[Line, Line]] = [
        ("trials", f"{done}, seed {simulation.seed}"),
        ("method", method),
    ]
    pairs += [(name, (Styled(fault, "bad"), f": {why}")) for name, fault, why in faults]
    pairs += [("note", note) for note in simulation.notes]
    return [Heading("Simulation"), Fields(tuple(pairs))]


def _digits(summary: Summary) -> int:
    """As many as the standard error warrants."""
    if not (summary.mean and summary.stderr):
        return 6
    return min(max(2 + math.ceil(math.log10(summary.mean / summary.stderr)), 3), 12)


def summary_row(name: str, summary: Summary) -> tuple[Line, ...]:
    digits, error = _digits(summary), number(summary.stderr, 2)
    return name, number(summary.mean, digits), error, number(summary.quantile, digits)


def _summaries(simulation: Simulation) -> Document:
    rows = [summary_row("risk L(ŵ)", simulation.risk), summary_row("norm ‖ŵ‖", simulation.norm)]
    noise, null = number(simulation.evaluation.noise), number(simulation.evaluation.null_risk)
    notes: list[Line] = [("For scale: σ² = ", noise, "; w = 0 has risk ", null, ".")]
    columns: tuple[Column, ...] = _SUMMARY_COLUMNS
    if (worst := simulation.worst_risk) is not None:
        name = "worst risk" if simulation.worst_is_exact else "worst risk, lower estimate"
        rows.append(summary_row(name, worst))
        if simulation.empty_balls:
            notes.append(
                f"The ball held no interpolator in {counted(simulation.empty_balls, 'trial')}. "
                "The worst risk's mean leaves those out, and its quantile ranks them lowest."
            )
    if predicted := simulation.evaluation.predicted:
        columns += (Column("predicted", "right"),)
        cells = (
            number(predicted.risk, _digits(simulation.risk)),
            number(predicted.norm, _digits(simulation.norm)),
            number(None),
        )
        rows = [(*row, cell) for row, cell in zip(rows, cells, strict=False)]
        rough = ", and is rough at so small an n or so near rank Σ = n" * predicted.is_rough
        notes.insert(0, f"A prediction is no guarantee{rough}.")
    if simulation.failures:
        notes.append("Means are over the trials that were solved.")
    if len(simulation.trials) * simulation.delta < 1 - 1e-12:
        notes.append("A quantile needs at least 1/δ trials.")
    return [Table(columns, tuple(rows)), Paragraph(joined(notes, " "))]


def _verdict(check: Check) -> Line:
    result, verdict = check.result, check.verdict
    notes: list[Line] = []
    if verdict == Verdict.COVERED:
        word = "not refuted" if check.lower_estimate else "covered"
        notes.append(Styled(word, "good") if result.status == "holds" else word)
    elif verdict == Verdict.CONTRADICTED:
        notes.append(Styled("CONTRADICTED", "bad"))
    else:
        notes.append(
            Styled(verdict.replace("-", " "), "faint" if check.coverage is None else "bad")
        )
    if check.coverage and verdict == Verdict.NOT_TESTED and check.coverage.empty:
        notes.append("empty ball")
    if result.status == "what-if":
        notes.append("what-if")
    elif result.status == "failed":
        notes.append(result.reason or "")
    if result.number is not None and (origin := ORIGINS.get(result.theorem.origin)):
        notes.append(Styled(origin, "faint"))
    return joined(notes, "; ")


def _p_value(value: float) -> Math:
    return number(value, 2) if value > 1e-99 else Math("<1e-99", "< 10^{-99}")


def _check_row(check: Check) -> tuple[Line, ...]:
    result = check.result
    bound = bound_cell(result) if result.what_if is None else rounded(result)
    tested = check.coverage if check.verdict != Verdict.NOT_TESTED else None
    test = (number(tested.violations), _p_value(tested.p_value)) if tested else (number(None),) * 2
    return check.id, bound, number(check.ratio, 5), *test, _verdict(check)


def _checks(simulation: Simulation) -> Document:
    ball = simulation.evaluation.ball
    worst: Line = "the worst risk in the ball"
    if ball is not None:
        worst = f"{worst}, B = ", radius(simulation.problem, ball)
    titles: dict[str, Line] = {"risk": "the risk L(ŵ)", "norm": "the norm ‖ŵ‖", "worst-risk": worst}
    blocks: Document = []
    for (subject, direction), results in by_claim(simulation.evaluation.rows).items():
        rows = tuple(_check_row(simulation[result.id]) for result in results)
        start = "Bounds on " if direction == "upper" else "Lower bounds on "
        blocks += [Heading((start, *inlines(titles[subject]))), Table(_CHECK_COLUMNS, rows)]
    return blocks


def _legend(simulation: Simulation) -> Document:
    notes: list[Line] = []
    if any(check.coverage for check in simulation.all_checks):
        meaning = (
            "The ratio is the bound over the simulated 1 − δ quantile, or a floor over the δ "
            "quantile. p is the exact binomial chance of so many violations at the rate δ; below "
        )
        notes.append((meaning, number(SIGNIFICANCE), " it contradicts a guarantee."))
    if obstacle := next(filter(None, (check.untested_reason for check in simulation)), None):
        notes.append(f"Rows over the ball are not tested: {obstacle}.")
    if any(check.lower_estimate for check in simulation.all_checks):
        notes.append("A lower estimate of the worst risk can refute a bound, but not confirm it.")
    if any(check.result.status == "what-if" for check in simulation.all_checks):
        notes.append("A what-if number is no guarantee, so it may be exceeded.")
    if any(check.result.status == "not-met" for check in simulation.all_checks):
        notes.append("boundcalc eval says why a result is not met.")
    return [Paragraph(joined(notes, " "))] if notes else []


def _answer(simulation: Simulation) -> Line:
    if wrong := [check.id for check in simulation.contradicted]:
        return Styled("The simulation contradicts", "bad"), f" {', '.join(wrong)}."
    verdicts = [check.verdict for check in simulation.all_checks if check.result.status == "holds"]
    tested = [verdict for verdict in verdicts if verdict != Verdict.NOT_TESTED]
    if not tested:
        return "No guarantee was tested."
    if simulation.approximations:
        exceeded = tested.count(Verdict.EXCEEDED) or "none"
        compared = f"{counted(len(tested), 'guarantee')} compared, {exceeded} exceeded"
        return f"{compared}. Approximate trials cannot contradict a guarantee."
    answer = f"{counted(len(tested), 'guarantee')} tested, none contradicted"
    if open_cases := tested.count(Verdict.INCONCLUSIVE):
        return f"{answer}; {open_cases} inconclusive. More --trials may settle that."
    return f"{answer}."


def _from_trials(simulation: Simulation) -> Document:
    found = simulation.bounds
    if found.guarantee is None or found.floor is None:
        return [Paragraph(f"The trials give no guarantee of their own: {found.reason}.")]
    digits = max(_digits(simulation.risk), 4)
    return [
        Paragraph(
            (
                Styled("Guarantee from the trials", "good"),
                ": L(ŵ) ≤ ",
                outwards(found.guarantee, UPPER, digits),
                ", and L(ŵ) ≥ ",
                outwards(found.floor, LOWER, digits),
                ". Each holds with probability at least 1 − δ over the data and these draws, "
                "for this w* alone.",
            )
        )
    ]


def document(simulation: Simulation) -> Document:
    head = [*problem_blocks(simulation.problem), *_run(simulation), *_summaries(simulation)]
    head += _from_trials(simulation)
    head += held_out_blocks(simulation.held_out, simulation.evaluation.n)
    return [*head, *_checks(simulation), *_legend(simulation), Paragraph(_answer(simulation))]


def check_row(check: Check) -> dict[str, object]:
    """The members of a check, which are null where nothing was tested."""
    tested = check.coverage if check.verdict != Verdict.NOT_TESTED else None
    return result_row(check.result) | {
        "verdict": str(check.verdict),
        "violations": tested and tested.violations,
        "p_value": tested and tested.p_value,
        "quantile": tested and tested.quantile,
        "ratio": json_number(check.ratio),
        "empty": check.coverage.empty
        if check.coverage and check.result.on == "worst-risk"
        else None,
        "lower_estimate": check.lower_estimate,
        "untested_reason": check.untested_reason,
    }


def _run_members(simulation: Simulation) -> dict[str, object]:
    return {
        "trials": len(simulation.trials),
        "seed": json_number(simulation.seed),
        "method": simulation.method,
        "approximate": bool(simulation.approximations),
        "interpolates": simulation.interpolates,
        "heavy_tailed": simulation.heavy_tailed,
        "interrupted": simulation.interrupted,
        "stop_reason": simulation.stop_reason,
        "failed": sum(simulation.failures.values()),
    }


def _summary_members(summary: Summary) -> dict[str, object]:
    return {name: json_number(value) for name, value in asdict(summary).items()}


def payload(simulation: Simulation) -> dict[str, object]:
    worst, plug_in = simulation.worst_risk, simulation.plug_in
    ball = {"empty": simulation.empty_balls, "lower_estimate": not simulation.worst_is_exact}
    ball["trials"] = len(simulation.ball_trials)
    return _run_members(simulation) | {
        "requested_trials": simulation.requested,
        "approximations": list(simulation.approximations),
        "shift": simulation.shift,
        "guarantee_reason": simulation.bounds.reason,
        "notes": list(simulation.notes),
        "failures": simulation.failures,
        "risk": _summary_members(simulation.risk),
        "norm": _summary_members(simulation.norm),
        "worst_risk": worst and _summary_members(worst) | ball,
        "plug_in": plug_in and _summary_members(plug_in),
        **references(simulation.evaluation),
        "predicted": predicted_members(simulation.evaluation.predicted),
        "predicted_reason": simulation.evaluation.predicted_reason,
        "results": [check_row(check) for check in simulation],
        "lower_bounds": [
            check_row(check) for check in simulation.all_checks if check.result.theorem.side < 0
        ],
        "held_out": held_out_members(simulation.held_out),
        "contradicted": [check.id for check in simulation.contradicted],
    }


def rows(simulation: Simulation) -> list[dict[str, object]]:
    shared = _run_members(simulation) | references(simulation.evaluation)
    for name, summary in (("risk", simulation.risk), ("norm", simulation.norm)):
        shared |= {f"{name}_{key}": value for key, value in _summary_members(summary).items()}
    predicted = simulation.evaluation.predicted
    for name in ("risk", "norm"):
        shared[f"predicted_{name}"] = json_number(getattr(predicted, name, None))
    shared |= held_out_columns(simulation.held_out) | problem_columns(simulation.problem)
    return [row | shared for row in list(map(check_row, simulation)) or [{}]]


def trials_csv(simulation: Simulation) -> str:
    """One row for each trial. A number that does not exist is an empty cell."""
    trials = simulation.trials
    numbers: dict[str, np.ndarray] = {"risk": trials.risk, "norm": trials.norm}
    numbers["euclidean_norm"] = trials.euclidean_norm
    if simulation.ball is not None and not simulation.ball_trials_are_apart:
        name = "worst_risk" if simulation.worst_is_exact else "worst_risk_lower_estimate"
        numbers[name] = trials.on("worst-risk")
        if (searched := len(simulation.ball_trials)) < len(trials):
            numbers["worst_risk_sought"] = 1 * (np.arange(len(trials)) < searched)
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(["trial", *numbers, "failure"])
    cells = (np.ma.masked_invalid(values).tolist() for values in numbers.values())
    writer.writerows(zip(range(1, len(trials) + 1), *cells, trials.failure, strict=True))
    return output.getvalue()
