"""Unconditional text generation, and the temperature sweep that judges it."""
