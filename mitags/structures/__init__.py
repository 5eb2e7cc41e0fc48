"""Chains and trees: their marginals, and their best members."""
