"""Comparing words, and naming languages."""
