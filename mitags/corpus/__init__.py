"""A corpus in memory, and counts over it."""
