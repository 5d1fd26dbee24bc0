"""The predicted risk and the certificates of the local bounds. docs/local-bounds.md has both."""
