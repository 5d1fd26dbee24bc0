"""The worst risk of any interpolator in a ball."""
