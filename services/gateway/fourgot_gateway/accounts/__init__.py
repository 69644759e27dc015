"""Signing in, and what people can do with their own accounts."""
