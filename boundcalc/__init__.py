"""Bounds on interpolators in Gaussian linear regression."""

__version__ = "0.1.0"
