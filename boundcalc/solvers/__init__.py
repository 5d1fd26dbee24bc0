"""Least-norm interpolators and the lasso on a given matrix. Every answer is certified."""
