"""The tasks. None imports another.

In each, `config.py` declares its methods and modes without importing TensorFlow, and `task.py` has
the main modes and `load`.
"""
