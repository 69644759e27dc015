"""Figures computed from every row of a table, never guessed from passages.

`cells` reads numbers and dates, `sheets` finds a source's tables and their data rows, and `query` computes.
A model writes its own query; with none, `questions` makes one from its `words` and `filters`, and `answers`
words the result.
"""
