"""A tagger from a few labels, and the questions that are most worth asking next."""
