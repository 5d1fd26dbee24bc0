"""The exact law of ŵ, and Chernoff bounds on its tails, as in docs/theory/exact-law.md."""
