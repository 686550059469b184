"""A file for each way of training the rewriter."""
