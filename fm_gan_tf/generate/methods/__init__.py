"""A file for each way of training a generator."""
