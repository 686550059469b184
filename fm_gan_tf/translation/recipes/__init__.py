"""The ways to learn a translation, one in each file."""
