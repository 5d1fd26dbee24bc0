"""Errors measured on a user's own rows. No model and no guarantee enters them."""
