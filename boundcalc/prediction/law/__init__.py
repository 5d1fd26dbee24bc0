"""The exact law of ŵ, and Chernoff bounds on its tails. docs/exact-law.md has the notation."""
