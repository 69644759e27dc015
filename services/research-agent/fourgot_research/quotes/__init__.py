"""Answers with no language model: which passages are quoted, and how much of them."""
