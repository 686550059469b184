"""Layers and noise that tasks share."""
