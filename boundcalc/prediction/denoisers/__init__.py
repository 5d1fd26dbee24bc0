"""Coordinate-wise denoisers, one for each kind of norm, and the moments of their sums."""
