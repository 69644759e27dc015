"""Checking a model's answer against its sources. It starts in `check`."""
