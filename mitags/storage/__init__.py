"""The saved format, and the folders that hold runs."""
