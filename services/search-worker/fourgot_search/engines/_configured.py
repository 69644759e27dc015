"""The catalogue's former names for an engine without code."""

from fourgot_search.data_engine import DataEngine

Configured = JsonEngine = HtmlEngine = DataEngine
