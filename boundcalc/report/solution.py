"""The view of a search over n: what `solve` prints."""

from boundcalc.analysis.causes import Caveat
from boundcalc.analysis.solution import SCANNED, Solution
from boundcalc.analysis.windows import Window
from boundcalc.report.caveats import caveat, rounded, set_word
from boundcalc.report.document import Document, Heading, Inline, Line, Paragraph, joined, plain
from boundcalc.report.evaluation import references, result_row, tables
from boundcalc.report.numbers import json_number, number, whole
from boundcalc.report.problem import noise_name, problem_blocks
from boundcalc.report.reasons import reason


def _goal(solution: Solution) -> tuple[Inline, ...]:
    limit = f"a bound of at {'most' if solution.result.direction == 'upper' else 'least'} "
    if solution.result.status == "what-if":
        verb = "would hold" if solution.target is None else f"would give {limit}"
        start = f"With these unproved constants, {solution.theorem} {verb}"
    else:
        start = f"{solution.theorem} {'holds' if solution.target is None else f'gives {limit}'}"
    return (start,) if solution.target is None else (start, number(solution.target, 12))


def _range(window: Window) -> Line:
    start = "from n = ", whole(window.first)
    if window.first == window.last:
        return "at n = ", whole(window.first)
    return start if window.last is None else (*start, " to n = ", whole(window.last))


def _warnings(solution: Solution) -> list[Line]:
    """What the answer must not be quoted without."""
    result, problem = solution.result, solution.problem
    lines: list[Line] = []
    if result.on == "worst-risk":
        where = set_word(problem)
        lines.append(f"That is about the interpolators in {where}, if there are any, not about ŵ.")
    if result.direction == "lower":
        lines.append("That is a lower bound: it shows how large the risk must be, not how small.")
    for which in result.caveats:
        words = caveat(which, problem)
        if which is Caveat.NO_BETTER_THAN_ZERO:
            hint = "; --target asks for a smaller one" * (solution.target is None)
            words = f"the bound is {words}{hint}"
        lines.append(("At n = ", whole(solution.nearest), f" {words}."))
    return lines


def _sentences(solution: Solution) -> list[Line]:
    limit, result = whole(solution.searched_to), solution.result
    if solution.windows:
        ranges = joined([_range(window) for window in solution.windows], ", and ")
        lines: list[Line] = [(*_goal(solution), " ", *ranges, ".")]
        if solution.n_max is None:
            lines.append(("No end was found up to n = ", limit, "."))
        lines += _warnings(solution)
    else:
        lines = [("No n up to ", limit, " was found at which ", *_goal(solution), ".")]
        cause = reason(result.causes) or ("the bound is ", rounded(result))
        closest = "Of those tried, it comes closest at n = ", whole(solution.nearest)
        lines.append((*closest, ", where ", *cause, "."))
    if solution.limit_reason:
        lines.append(("The search ends at n = ", limit, f": {solution.limit_reason}"))
    if solution.flickers:
        lines.append(
            "A count is rounded down, so the answer can change back and forth as n grows. "
            f"Every n within {SCANNED} of an end was tried, and only some others."
        )
    if solution.unknown:
        span = whole(solution.unknown[0]), " to ", whole(solution.unknown[-1])
        lines.append(("It is unknown at some n from ", *span, f": {solution.failure}."))
    if solution.refuted and solution.windows:
        lines.append(("At n = ", whole(solution.refuted), " it is known not to."))
    if solution.sampled:
        lines.append(
            "The bound rests on draws. They are widened to hold at every n at once, so that the "
            "search cannot pick a lucky one, and eval may give a slightly smaller bound."
        )
    return lines


def document(solution: Solution) -> Document:
    noise, null = number(solution.evaluation.noise), number(solution.evaluation.null_risk)
    name = noise_name(solution.problem)
    return [
        Paragraph(joined(_sentences(solution), " ")),
        *problem_blocks(solution.problem, omit={"n"}),
        Heading(("At n = ", whole(solution.nearest))),
        Paragraph((f"For scale, {name} is ", noise, ", and w = 0 has risk ", null, ".")),
        *tables(solution.evaluation),
    ]


def _summary(solution: Solution) -> dict[str, object]:
    return {
        "theorem": solution.theorem,
        "direction": solution.result.direction,
        "target": json_number(solution.target),
        "n": json_number(solution.n),
        "n_max": json_number(solution.n_max),
        "reason": plain(joined(_sentences(solution), " ")),
        "searched_to": json_number(solution.searched_to),
        "nearest": json_number(solution.nearest),
    }


def payload(solution: Solution) -> dict[str, object]:
    return _summary(solution) | {
        "windows": [[json_number(w.first), json_number(w.last)] for w in solution.windows],
        "unknown": list(map(json_number, solution.unknown)),
        "sampled": solution.sampled,
        "result": result_row(solution.result),
        **references(solution.evaluation),
    }


def rows(solution: Solution) -> list[dict[str, object]]:
    at_nearest = result_row(solution.result)
    kept = "status", "bound", "what_if", "split", "on", "may_be_empty"
    return [_summary(solution) | {k: at_nearest[k] for k in kept} | references(solution.evaluation)]
