"""Evaluating the statements, choosing splits, solving for n and deciding limits."""
