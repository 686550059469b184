"""Unsupervised cipher cracking."""
