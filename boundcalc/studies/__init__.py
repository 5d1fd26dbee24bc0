"""Sweeps and grids over the analysis and the simulator."""
