"""Searching and fetching, for runs and reports alike."""
