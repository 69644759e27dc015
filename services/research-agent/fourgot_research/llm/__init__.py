"""The client of language models, and how their providers differ."""
