"""What every method shares: the Tagger interface, the registry and the saved format."""
