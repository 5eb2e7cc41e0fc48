"""Information measures, and the scores that compare predictions with gold."""
