"""Whole jobs: train, score and write a run; tag files; compare methods."""
