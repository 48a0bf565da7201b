"""Procedures: commands that were hard-won, repeated, or logged as the way to do something."""
