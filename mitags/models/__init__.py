"""What every method is and gives: a tagger, its model and the names of its codes."""
