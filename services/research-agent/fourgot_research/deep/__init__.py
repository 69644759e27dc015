"""Deep reports: plan sub-questions, read for each, look once more, write, and put the parts together.

Every step first looks at the saved progress and does only what is left, so a report that was
interrupted goes on by simply being run again.
"""
