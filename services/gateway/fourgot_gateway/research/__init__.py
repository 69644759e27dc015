"""Research: starting a run, relaying its events, the oracle box and saved threads."""

from fourgot_gateway.research.pages.above_results import panel

__all__ = ["panel"]
