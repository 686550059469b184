"""Scores and pictures of a decipherment. No recipe imports these."""
