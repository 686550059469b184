"""Language models trained by likelihood: a baseline for generation, and a judge of any text."""
