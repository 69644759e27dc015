"""The name that tools written for the first release give their first parameter."""

from fourgot_research.toolbox.context import ToolContext as Research

__all__ = ["Research"]
