"""Word vectors from a frozen pretrained encoder, and their cache."""

# In place of an encoder's name: the vectors that the bottleneck trains for itself.
BUILTIN = "builtin"
