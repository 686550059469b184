"""Scores, sweeps and comparisons of generated text."""
