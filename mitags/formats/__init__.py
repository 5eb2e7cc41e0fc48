"""Corpora in files: readers, writers, the tokeniser, data sets and the demo."""
