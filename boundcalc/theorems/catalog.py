"""All statements, by id."""

import copyreg
import re
from collections.abc import Iterable
from dataclasses import dataclass

from boundcalc.calls import checked
from boundcalc.display import Renderable
from boundcalc.errors import InputError, did_you_mean
from boundcalc.theorems import isotropic, law, local, paper, sharp
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.conditions import CONDITION_SETS, ConditionSet

RECORDS: list[Theorem] = [
    *paper.RESULTS,
    *isotropic.RESULTS,
    *sharp.RESULTS,
    *local.RESULTS,
    *law.RESULTS,
]


def _record_at(place: int) -> Theorem:
    return RECORDS[place]


# By reference, since sympy would reorder a record's terms on the way to another process.
copyreg.pickle(Theorem, lambda record: (_record_at, (RECORDS.index(record),)))


def all_ids() -> list[str]:
    return list(dict.fromkeys(record.id for record in RECORDS))


def checked_ids(wanted: str | Iterable[str], known: list[str]) -> list[str]:
    """The ids without repeats. "Theorem 5" and "theorem5" both mean theorem-5."""
    by_letters = {re.sub(r"[\W_]", "", name): name for name in known}
    ids = []
    for entry in [wanted] if isinstance(wanted, str) else wanted:
        for name in entry.split(","):
            letters = re.sub(r"[\W_]", "", name.lower())
            if letters not in by_letters:
                raise InputError(f"there is no result {name!r}. {did_you_mean(name, known)}")
            ids.append(by_letters[letters])
    return list(dict.fromkeys(ids))


def forms(theorem_id: str) -> list[Theorem]:
    return [record for record in RECORDS if record.id == theorem_id]


@checked
def theorem(theorem_id: str) -> Theorem:
    """The statement of one result, as sympy data.

    Parameters
    ----------
    theorem_id : str
        An id such as "theorem-5". If the result has several forms, this gives the first.

    Returns
    -------
    Theorem

    Examples
    --------
    >>> import boundcalc
    >>> boundcalc.theorem("corollary-3").title
    'Ball of any norm'
    """
    return forms(checked_ids(theorem_id, all_ids())[0])[0]


@dataclass(frozen=True, repr=False)
class Statements(Renderable):
    view = "statements"

    theorems: tuple[Theorem, ...]
    condition_sets: tuple[ConditionSet, ...] = ()


@checked
def show(*ids: str | Iterable[str]) -> Statements:
    """The statements of results and of sufficient conditions, in full.

    Parameters
    ----------
    *ids : str or list of str
        Those to show. Without any, it shows all.

    Returns
    -------
    Statements
        They print themselves, and `.latex()` gives them as LaTeX.

    Examples
    --------
    >>> import boundcalc
    >>> [theorem.id for theorem in boundcalc.show("theorem-4", "theorem-5").theorems]
    ['theorem-4', 'theorem-5']
    """
    known = [*all_ids(), *CONDITION_SETS]
    named = dict.fromkeys(name for entry in ids for name in checked_ids(entry, known))
    chosen = list(named) or known
    return Statements(
        tuple(record for name in chosen for record in forms(name)),
        tuple(CONDITION_SETS[name] for name in chosen if name in CONDITION_SETS),
    )
