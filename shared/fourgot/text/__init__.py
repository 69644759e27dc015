"""Comparing words, naming languages, and telling a remark from a question."""
