"""Basis pursuit and the lasso from their exact law, by rejection sampling and with no solver."""
