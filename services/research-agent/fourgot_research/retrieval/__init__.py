"""Questions, passages, and ranking the one for the other."""
