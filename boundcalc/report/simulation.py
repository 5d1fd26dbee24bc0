"""The view of a simulation: what `simulate` prints and saves."""

import csv
import io
import math
from dataclasses import asdict

import numpy as np

from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.report.caveats import radius, rounded
from boundcalc.report.document import (
    Column,
    Document,
    Fields,
    Heading,
    Line,
    Paragraph,
    Styled,
    Table,
    joined,
)
from boundcalc.report.evaluation import ORIGINS, references, result_row
from boundcalc.report.held_out import held_out_members
from boundcalc.report.numbers import json_number, number, risk_number
from boundcalc.report.prediction import (
    Pairs,
    answer,
    estimator_members,
    for_scale,
    predicted_members,
    predicted_pair,
    prediction_record,
    sentences,
)
from boundcalc.report.problem import problem_blocks, problem_columns
from boundcalc.simulation.results import Check, Simulation
from boundcalc.simulation.validation import Summary, Verdict
from boundcalc.studies.points import point_of

_COLUMNS = (
    Column("quantity"),
    Column("mean", "right"),
    Column("std. error", "right"),
    Column("1 − δ quantile", "right"),
)
_CHECK_COLUMNS = (
    Column("result"),
    Column("bound", "right"),
    Column("violations", "right"),
    Column("verdict", "prose"),
)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _digits(summary: Summary) -> int:
    """As many as the standard error warrants."""
    if not (summary.mean and summary.stderr):
        return 6
    return min(max(2 + math.ceil(math.log10(summary.mean / summary.stderr)), 3), 12)


def _verdict_on_all(simulation: Simulation) -> Line:
    if wrong := [check.id for check in simulation.contradicted]:
        return Styled("The simulation contradicts", "bad"), f" {', '.join(wrong)}."
    verdicts = [check.verdict for check in simulation.all_checks if check.result.status == "holds"]
    tested = [verdict for verdict in verdicts if verdict != Verdict.NOT_TESTED]
    if not tested:
        return "No guarantee was tested."
    guarantees = _counted(len(tested), "guarantee")
    if simulation.approximations:
        compared = f"{guarantees} compared, {tested.count(Verdict.EXCEEDED) or 'none'} exceeded"
        return f"{compared}. Approximate trials cannot contradict a guarantee."
    if unsettled := tested.count(Verdict.INCONCLUSIVE):
        return f"{guarantees} tested, none contradicted, {unsettled} in need of more --trials."
    return f"{guarantees} tested, none contradicted."


def _answer(simulation: Simulation) -> Document:
    evaluation, risk = simulation.evaluation, simulation.risk
    mean: Line = number(risk.mean, _digits(risk)), " ± ", number(risk.stderr, 2)
    pairs: Pairs = [("simulated mean", "none" if risk.mean is None else mean)]
    if evaluation.predicted:
        pairs.append(predicted_pair(evaluation))
    if risk.guarantee is None or risk.floor is None:
        pairs.append(("guaranteed", f"nothing by the trials: {simulation.bounds.reason}"))
    else:
        for end, bound, side in (("most", risk.guarantee, UPPER), ("least", risk.floor, LOWER)):
            shown = Styled(risk_number(bound, bound - evaluation.noise, side), "good")
            pairs.append((f"guaranteed at {end}", (shown, ", by the trials")))
    pairs += [("test of the bounds", _verdict_on_all(simulation)), *for_scale(evaluation, None)]
    return answer(evaluation, simulation.held_out, pairs)


def _run(simulation: Simulation) -> Document:
    done = f"{len(simulation.trials):,}"
    if simulation.interrupted:
        done += f" of {simulation.requested:,} (interrupted: {simulation.stop_reason})"
    method = f"{simulation.method}: {simulation.method_description}"
    pairs: Pairs = [
        ("trials", f"{done}, seed {simulation.seed}"),
        ("method", method if simulation.approximations else f"{method}; exact in law"),
    ]
    pairs += [(Styled("approximate", "bad"), text) for text in simulation.approximations]
    pairs += [
        (Styled("failed", "bad"), f"{_counted(count, 'trial')}: {why}. The means leave them out.")
        for why, count in simulation.failures.items()
    ]
    return [
        Heading("The simulation"),
        Fields((*pairs, *(("note", note) for note in simulation.notes))),
    ]


def _summaries(simulation: Simulation) -> Document:
    summaries = {"risk L(ŵ)": simulation.risk, "norm ‖ŵ‖": simulation.norm}
    if (worst := simulation.worst_risk) is not None:
        summaries["worst risk" + ", lower estimate" * (not simulation.worst_is_exact)] = worst
    rows = tuple(
        (name, number(s.mean, _digits(s)), number(s.stderr, 2), number(s.quantile, _digits(s)))
        for name, s in summaries.items()
    )
    return [Table(_COLUMNS, rows)]


def _check_cells(check: Check) -> tuple[Line, ...]:
    result, verdict = check.result, check.verdict
    words: Line = Styled(verdict.upper() if verdict == Verdict.CONTRADICTED else verdict, "bad")
    if verdict == Verdict.COVERED:
        words = "not refuted" if check.lower_estimate else "covered"
    bound = "≤ " if result.direction == "upper" else "≥ ", rounded(result)
    notes = [words, *["what-if, so no guarantee"] * (result.status == "what-if")]
    if not result.theorem.in_paper:
        notes.append(Styled(ORIGINS["project"], "faint"))
    return bound, number(check.violations), joined(notes, "; ")


def _why_untested(check: Check) -> str:
    if check.result.status == "failed":
        return check.result.reason or "it failed"
    if check.result.number is None:
        return "not met here, and eval says why"
    if check.coverage and check.coverage.empty:
        return "no trial had an interpolator in the ball"
    return check.untested_reason or "no trial was solved"


def _checks(simulation: Simulation) -> Document:
    """Rows that read the same share a line, and so do those that are untested for one reason."""
    sections: dict[str, dict[tuple[Line, ...], list[str]]] = {}
    untested: dict[str, list[str]] = {}
    for check in simulation.all_checks:
        if check.verdict == Verdict.NOT_TESTED:
            untested.setdefault(_why_untested(check), []).append(check.id)
        else:
            section = sections.setdefault(check.result.on, {})
            section.setdefault(_check_cells(check), []).append(check.id)
    titles: dict[str, Line] = {"risk": "The risk L(ŵ)", "norm": "The norm ‖ŵ‖"}
    if (ball := simulation.ball) is not None:
        worst = "The worst risk of any interpolator with ‖w‖ ≤ "
        titles["worst-risk"] = worst, radius(simulation.problem, ball)
    lines: list[tuple[Line, ...]] = []
    for subject, section in sections.items():
        lines.append((titles[subject],))
        lines += [(f"  {', '.join(ids)}", *cells) for cells, ids in section.items()]
    pairs = tuple(("not tested", f"{', '.join(ids)}: {why}") for why, ids in untested.items())
    blocks: Document = [Table(_CHECK_COLUMNS, tuple(lines))] if lines else []
    return [*blocks, Fields(pairs)] if pairs else blocks


def _legend(simulation: Simulation) -> Document:
    evaluation, checks = simulation.evaluation, simulation.all_checks
    notes = [*sentences(evaluation.predicted), *filter(None, [evaluation.estimator_note])]
    if simulation.risk.guarantee is not None:
        notes.append(
            "Each guarantee by the trials holds with probability at least 1 − δ over the data and "
            "these draws, for this w* alone."
        )
    if any(check.verdict != Verdict.NOT_TESTED for check in checks):
        notes.append("A bound is covered if at most a share δ of the trials violate it.")
    if any(check.lower_estimate for check in checks):
        notes.append("A lower estimate of the worst risk can refute a bound, but not confirm it.")
    if simulation.empty_balls:
        empty = _counted(simulation.empty_balls, "trial")
        notes.append(f"The ball held no interpolator in {empty}, which its mean leaves out.")
    if len(simulation.trials) * simulation.delta < 1 - 1e-12:
        notes.append("A quantile needs at least 1/δ trials.")
    return [Paragraph(joined(notes, " "))] if notes else []


def document(simulation: Simulation) -> Document:
    return [
        *_answer(simulation),
        *problem_blocks(simulation.problem),
        *_run(simulation),
        *_summaries(simulation),
        *_checks(simulation),
        *_legend(simulation),
    ]


def _check_members(check: Check) -> dict[str, object]:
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
        "estimator": estimator_members(simulation.evaluation.estimator),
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
        "results": [_check_members(check) for check in simulation],
        "lower_bounds": [
            _check_members(check)
            for check in simulation.all_checks
            if check.result.theorem.side < 0
        ],
        "held_out": held_out_members(simulation.held_out),
        "contradicted": [check.id for check in simulation.contradicted],
    }


def rows(simulation: Simulation) -> list[dict[str, object]]:
    shared = _run_members(simulation) | references(simulation.evaluation)
    for name, summary in (("risk", simulation.risk), ("norm", simulation.norm)):
        shared |= {f"{name}_{key}": value for key, value in _summary_members(summary).items()}
    shared |= prediction_record(point_of(simulation.evaluation, simulation.held_out))
    shared |= problem_columns(simulation.problem)
    return [row | shared for row in list(map(_check_members, simulation)) or [{}]]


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
