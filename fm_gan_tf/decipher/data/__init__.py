"""Where a cipher problem comes from, and the counts that methods read of it."""
