"""Numbers that the command line's help and the library share. This module imports nothing."""

# The paper proves its results for these constants, and so for larger ones.
C1, C2, C3 = 66, 64, 140
BUDGET = 50_000_000  # of random numbers, for one sampled quantity
