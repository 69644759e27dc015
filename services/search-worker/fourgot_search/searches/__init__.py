"""One search, from its request to its last update. Start in `search.py`."""
