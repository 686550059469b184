"""The run folder: checkpoints, summaries, stages, resuming, and earlier formats."""
