"""The view of a family with free parameters: where each outcome, rate and verdict holds."""

from collections.abc import Mapping
from dataclasses import asdict

import sympy

from boundcalc.asymptotic.decision import NOT_A_PROOF
from boundcalc.asymptotic.family import RegionalAsymptotics
from boundcalc.asymptotic.region.sets import Cylinder, ParameterRange, Region, fraction, inner_point
from boundcalc.asymptotic.region.signs import Values
from boundcalc.asymptotic.region.solving import Partition
from boundcalc.model.estimator import BEST
from boundcalc.report import asymptotics, outcomes
from boundcalc.report.document import (
    Document,
    Fields,
    Heading,
    Line,
    Math,
    Paragraph,
)
from boundcalc.report.formulas import RELATIONS, computed, fill, join

_KINDS = ("benign", "tempered", "catastrophic", "unknown")
_MOST_LINES = 24  # of one rate, in a document
_ALWAYS, _NEVER = Math("always", r"\text{always}"), Math("never", r"\text{never}")


def _end(end: sympy.Expr, point: Values) -> Math:
    """A sum in the denominator is written so that it is positive, as in 1/(1 − a)."""
    top, bottom = fraction(end, point)
    if not bottom.is_Add:
        return computed(end)
    above, below = computed(top), computed(bottom)
    return fill("(#)/(#)" if top.is_Add else "#/(#)", r"\frac{#}{#}", above, below)


def _range(x: sympy.Symbol, span: ParameterRange, point: Values) -> Math:
    name, low, high = computed(x), _end(span.low, point), _end(span.high, point)
    if span.is_point:
        return join([name, RELATIONS["=="], low])
    if span.high.is_infinite:
        return join([name, RELATIONS[">=" if span.has_low else ">"], low])
    lower_end = [] if span.low.is_infinite else [low, RELATIONS["<=" if span.has_low else "<"]]
    return join([*lower_end, name, RELATIONS["<=" if span.has_high else "<"], high])


def _cylinder(region: Region, piece: Cylinder, assumed: Region | None) -> Math:
    point = inner_point(region.parameters, piece)
    pairs = zip(region.parameters, region.beyond(assumed, piece) if assumed else piece, strict=True)
    ranges = [_range(x, span, point) for x, span in pairs if not span.is_everything]
    return join(ranges or [_ALWAYS], " and ", r" \text{ and } ")


def _alternatives(region: Region, assumed: Region | None = None) -> list[Math]:
    """One for each cylinder, without the inequalities that are `assumed`."""
    return [_cylinder(region, piece, assumed) for piece in region.pieces] or [_NEVER]


def _whole(region: Region) -> Math:
    pieces = _alternatives(region)
    if len(pieces) > 1:
        pieces = [fill("(#)", r"\left(#\right)", piece) for piece in pieces]
    return join(pieces, " or ", r" \text{ or } ")


def _lines(name: Line, region: Region, assumed: Region, start: str = "") -> list[tuple[Line, Line]]:
    first, *others = _alternatives(region, assumed)
    opening = first if first == _ALWAYS else (start, first)
    return [(name, opening), *(("", ("or ", other)) for other in others)]


def _listed(regions: Mapping[str, Region], assumed: Region) -> Fields:
    return Fields(tuple(line for pair in regions.items() for line in _lines(*pair, assumed)))


def _occupied(regions: Mapping[str, Region]) -> dict[str, Region]:
    return {name: region for name, region in regions.items() if region.pieces}


def _listed_rates(title: str, partition: Partition, assumed: Region) -> Document:
    lines = []
    for (rate, *penalties), region in partition.rates.items():
        lines += _lines(computed(rate), region, assumed, "if ")
        lines += [("", ("at a penalty of order ", computed(p))) for p in penalties if rate != 0]
    if (unknown := partition.regions["unknown"]).pieces:
        lines += _lines("unknown", unknown, assumed, "if ")
    if len(lines) > _MOST_LINES:
        hint = "has too many cases to list. Narrow them with --assume, or see --format json."
        return [Paragraph(f"{title} {hint}")]
    return [Heading(title), Fields(tuple(lines))] if lines else []


def _groups(result: RegionalAsymptotics) -> dict[str, dict[str, Region]]:
    groups = {"verdicts": dict(result.verdicts.regions), "predicted": {}}
    groups["proved"] = {"benign": result.verdicts.regions["consistent"]}
    if result.outcomes:
        groups["predicted"] = {kind: result.outcomes.regions[kind] for kind in _KINDS}
        groups["proved"]["not-benign"] = result.outcomes.regions["not-benign"]
    return groups


def _headline(result: RegionalAsymptotics, assumed: Region) -> Paragraph:
    risk = f"the risk L(ŵ) of {outcomes.estimator_name(result.problem)}"
    *others, last = map(str, result.parameters)
    names = f"{', '.join(others)} and {last}" if others else last
    groups = _groups(result)
    kinds = _occupied(groups["predicted"]).keys()
    if len(kinds) == 1 and (kind := min(kinds)) != "unknown":
        return Paragraph(
            f"{kind.capitalize()}, predicted. As n → ∞, {risk} {outcomes.MEANINGS[kind]}, for "
            f"every allowed value of {names}."
        )
    if not result.outcomes:
        where = join(_alternatives(groups["proved"]["benign"], assumed), ", or ", r" \text{, or } ")
        start = f"As n → ∞, {risk} is proved to tend to the noise level σ²"
        if where == _NEVER:
            return Paragraph(f"Not decided. {start} for no value of {names}.")
        if where == _ALWAYS:
            return Paragraph(f"Benign, proved. {start}, for every allowed value of {names}.")
        return Paragraph(("Benign, proved, where ", where, f". There, a{start[1:]}."))
    return Paragraph(
        f"It depends on {names}. As n → ∞, {risk} tends to the noise level σ² where it is benign, "
        "stays bounded above σ² where it is tempered, and grows without bound where it is "
        "catastrophic."
    )


def _prediction(result: RegionalAsymptotics, assumed: Region) -> Document:
    if not (result.outcomes and result.best_ridge):
        return []
    kinds = _groups(result)["predicted"] | {"invalid": result.outcomes.regions["invalid"]}
    blocks: Document = [
        Heading("Predicted, which is no guarantee"),
        _listed(_occupied(kinds), assumed),
    ]
    title = "The predicted order of L(ŵ) − σ²"
    if result.problem.penalty != BEST:
        blocks += _listed_rates(title, result.outcomes, assumed)
    return blocks + _listed_rates(f"{title} for the best ridge", result.best_ridge, assumed)


def _proofs(result: RegionalAsymptotics, assumed: Region) -> Document:
    if result.problem.penalty is not None:
        return []
    verdicts, proved = result.verdicts.regions, _groups(result)["proved"]
    others = {"not benign": proved["not-benign"]} if result.outcomes else {}
    others |= {"conditions undecided": verdicts["undecided"]}
    others |= {} if result.outcomes else {"invalid": verdicts["invalid"]}
    notes = ["Benign is proved where the paper's sufficient conditions are met."]
    if not result.problem.noise.is_gaussian:
        notes.append(outcomes.OTHER_NOISE)
    if verdicts["no-split"].pieces or verdicts["split-fails"].pieces:
        failure = "the given split fails" if result.problem.split else "no split meets them"
        notes.append(f"Elsewhere, unless they are undecided, {failure}. {NOT_A_PROOF}")
    if "not benign" in (others := _occupied(others)):
        notes.append("Not benign is proved by variance-floor, a lower bound on the variance.")
    listed = _listed({"benign": proved["benign"], **others}, assumed)
    return [Heading("Proved"), listed, Paragraph(" ".join(notes))]


def _notes(result: RegionalAsymptotics) -> list[str]:
    predictions = filter(None, (result.outcomes, result.best_ridge))
    unknown = dict.fromkeys(note for partition in predictions for note in partition.notes)
    own = [f"Where nothing is predicted: {note}" for note in unknown]
    return [*result.verdicts.notes, *own]


def document(result: RegionalAsymptotics) -> Document:
    assumed = result.assumed.regions["assumed"]
    return [
        *asymptotics.opening(result.problem, _headline(result, assumed)),
        *_prediction(result, assumed),
        *_proofs(result, assumed),
        *map(Paragraph, _notes(result)),
    ]


def _members(region: Region) -> dict[str, object]:
    return asdict(_whole(region)) | {"sympy": str(region.boolean)}


def _rates(result: RegionalAsymptotics) -> dict[str, tuple[Partition, int]]:
    """Each piecewise rate by its name in `Outcome`, with its place among a partition's rates."""
    if not (result.outcomes and result.best_ridge):
        return {}
    return {
        "rate": (result.outcomes, 0),
        "tuned_rate": (result.best_ridge, 0),
        "tuned_penalty_order": (result.best_ridge, 1),
    }


def _piecewise(partition: Partition, place: int) -> dict[str, object]:
    pieces = [(computed(rates[place]), _whole(region)) for rates, region in partition.rates.items()]
    cases = join([fill("# if #", r"# & \text{if } #", *piece) for piece in pieces], "; ", r" \\ ")
    return {
        "text": cases.text or None,
        "latex": rf"\begin{{cases}} {cases.latex} \end{{cases}}" if pieces else None,
        "sympy": str(partition.piecewise(place)) if pieces else None,
    }


def payload(result: RegionalAsymptotics) -> dict[str, object]:
    groups = {
        group: {name: _members(region) for name, region in regions.items()}
        for group, regions in _groups(result).items()
    }
    rates = {name: _piecewise(*source) for name, source in _rates(result).items()}
    texts = {name: formula["text"] for name, formula in rates.items()}
    names = [x.name for x in result.parameters]
    return asymptotics.payload(result) | {
        "outcome": outcomes.members(result.outcome) | texts | {"excess_rate": texts.get("rate")},
        "region": {
            "parameters": names,
            **groups["verdicts"]["consistent"],
            **groups,
            "rates": rates,
        },
        "notes": _notes(result),
    }


def rows(result: RegionalAsymptotics) -> list[dict[str, object]]:
    sets = [(group, *pair) for group, named in _groups(result).items() for pair in named.items()]
    sets += [
        (f"predicted_{name}", computed(rates[place]).text, region)
        for name, (partition, place) in _rates(result).items()
        for rates, region in partition.rates.items()
    ]
    notes = " ".join(_notes(result))
    return [{"group": group, "set": name, **_members(r), "notes": notes} for group, name, r in sets]
