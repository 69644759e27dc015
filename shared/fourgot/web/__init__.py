"""The outside web: addresses, sites, and the guarded client that fetches them."""
