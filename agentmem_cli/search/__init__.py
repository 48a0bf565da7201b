"""Queries, and the ranking of what they find."""
