"""A problem with numbers put in."""

from boundcalc.model.problem import Instance

__all__ = ["Instance"]
