"""The problem: expressions, spectra, signals and splits."""
