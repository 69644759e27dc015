"""Searching: pages and the SearXNG-compatible API."""
