"""Word vectors from a frozen pretrained encoder, and their cache."""
