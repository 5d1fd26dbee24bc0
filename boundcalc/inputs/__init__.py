"""Recipes and users' files."""
