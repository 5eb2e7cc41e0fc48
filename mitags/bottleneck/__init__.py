"""Tags learned from a treebank, by a variational information bottleneck into a parser."""
