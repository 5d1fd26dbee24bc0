"""Samplers, interpolators, trials and the validation of bounds."""
