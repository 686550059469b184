"""One training loop for every task, with its run folder, checkpoints and summaries."""
