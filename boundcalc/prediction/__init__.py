"""The predicted risk, and the guarantees that are built around it."""
