"""Reaching the servers that engines and oracles ask, as seldom as possible."""
