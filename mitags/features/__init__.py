"""What can be known of a word without labels: its spelling, its case and its neighbours."""
