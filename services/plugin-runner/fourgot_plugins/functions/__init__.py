"""The functions that a plugin's process cannot carry out itself: fetches and the store."""
