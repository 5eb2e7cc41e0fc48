"""Methods side by side, over seeds and corpora."""
