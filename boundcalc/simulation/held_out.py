"""The held-out error, as `simulate` calls it."""

from boundcalc.held_out import measurement
from boundcalc.held_out.measurement import HeldOut as HeldOut
from boundcalc.model.instance import Instance


def held_out(instance: Instance, norm: object, *, most: int | None, seed: int) -> HeldOut | None:
    return measurement.held_out(instance, most=most, seed=seed)
