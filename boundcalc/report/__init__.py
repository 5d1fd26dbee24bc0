"""Results as tables, LaTeX, JSON, CSV and plots."""
