"""The norms that are known by name."""

from boundcalc.errors import InputError, did_you_mean
from boundcalc.geometry.base import Norm
from boundcalc.geometry.l1 import L1
from boundcalc.geometry.l2 import L2
from boundcalc.geometry.linf import Linf

_NORMS: dict[str, Norm] = {norm.name: norm for norm in (L1(), L2(), Linf())}
_BUILT_IN = frozenset(_NORMS)


def register_norm(norm: Norm) -> Norm:
    """Makes `norm.name` usable wherever a norm is named, in recipes too."""
    if norm.name in _BUILT_IN:
        raise InputError(f"the name {norm.name!r} belongs to a built-in norm")
    _NORMS[norm.name] = norm
    return norm


def find_norm(name: str) -> Norm:
    if name in _NORMS:
        return _NORMS[name]
    plain = name.strip().lower().replace("ℓ", "l").replace("∞", "inf")
    if plain in _NORMS:
        return _NORMS[plain]
    raise InputError(f"there is no norm {name!r}. {did_you_mean(name, _NORMS)}")
