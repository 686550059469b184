"""Scores and pictures of a decipherment. No method imports these."""
