"""Widths, radii and quantiles: one module for each norm or set."""
