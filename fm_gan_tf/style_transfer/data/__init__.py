"""The two piles of sentences, and their style markers."""
