"""The edit search: rewrites a sentence by a few small edits, and leaves the rest as it is."""
