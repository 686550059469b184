"""Scores and comparisons of transfers."""
