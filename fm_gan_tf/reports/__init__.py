"""Figures and rating sheets, for any task."""
