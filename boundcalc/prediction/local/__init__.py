"""The certificates of the local bounds, which docs/theory/local-bounds.md states and proves."""
