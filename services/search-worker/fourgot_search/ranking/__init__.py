"""Which results are shown, and in what order."""
