"""Research: its event stream, the oracle box and saved runs."""

from fourgot_gateway.research.above_results import panel

__all__ = ["panel"]
