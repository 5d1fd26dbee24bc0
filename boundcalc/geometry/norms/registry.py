"""The norms that are known by name."""

import re
from fractions import Fraction

from boundcalc.calls import checked
from boundcalc.errors import InputError, did_you_mean
from boundcalc.geometry.base import Norm
from boundcalc.geometry.norms.l1 import L1
from boundcalc.geometry.norms.l2 import L2
from boundcalc.geometry.norms.linf import Linf
from boundcalc.geometry.norms.lp import Lp

_NORMS: dict[str, Norm] = {norm.name: norm for norm in (L1(), L2(), Linf())}
_BUILT_IN = frozenset(_NORMS)
_LP = re.compile(r"l(-?(?:\d{1,30}/\d{1,30}|(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:e[-+]?\d{1,3})?))")
_MOST_EXPONENT = 10**6 + 1  # for p and for its dual; the digits lost grow in proportion


@checked
def register_norm(norm: Norm) -> Norm:
    """Makes `norm.name` usable wherever a norm is named, in recipes too.

    Parameters
    ----------
    norm : Norm
        A `CustomNorm`, or an instance of your own subclass.

    Returns
    -------
    Norm
        The same norm.

    Examples
    --------
    >>> import boundcalc, numpy as np
    >>> length = np.linalg.norm
    >>> functions = {"dual": length, "subgradient": lambda u: u / length(u)}
    >>> own = boundcalc.CustomNorm("own", radius=1, **functions)
    >>> _ = boundcalc.register_norm(own)
    >>> boundcalc.problem(norm="own", d=5).norm
    'own'
    """
    if norm.name in _BUILT_IN or _LP.fullmatch(norm.name):
        raise InputError(f"the name {norm.name!r} belongs to a built-in norm")
    _NORMS[norm.name] = norm
    return norm


def _lp(exponent: str) -> Norm:
    try:
        p = Fraction(exponent)
    except ZeroDivisionError:
        raise InputError(f"the norm l{exponent} divides by zero") from None
    if p < 1:
        raise InputError(f"l{exponent} is not a norm: for p < 1 the ℓp ball is not convex")
    if p in (1, 2):
        return _NORMS[f"l{p}"]
    if max(p, p / (p - 1)) > _MOST_EXPONENT:
        nearest = "l1" if p < 2 else "linf"
        raise InputError(f"p must be from 1.000001 to 1e6, not {exponent}. Did you mean {nearest}?")
    return Lp(p)


def find_norm(name: str) -> Norm:
    if name in _NORMS:
        return _NORMS[name]
    plain = name.strip().lower().replace("ℓ", "l").replace("∞", "inf")
    if plain in _NORMS:
        return _NORMS[plain]
    if match := _LP.fullmatch(plain):
        return _lp(match[1])
    hint = did_you_mean(name, _NORMS)
    raise InputError(f"there is no norm {name!r}. {hint} Any other p is written as l1.5 or l4/3.")
