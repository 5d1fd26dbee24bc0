"""The certificates of the local bounds, which docs/local-bounds.md states and proves."""
