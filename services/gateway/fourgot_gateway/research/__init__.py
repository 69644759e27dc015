"""Research: starting a run, relaying its events, the oracle box and saved threads."""

from fourgot_gateway.research.above_results import panel
from fourgot_gateway.research.event_relay import follow
from fourgot_gateway.research.starting import start_run

__all__ = ["follow", "panel", "start_run"]
