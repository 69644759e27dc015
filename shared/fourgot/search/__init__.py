"""What the gateway, the worker and the command line all know of a search."""
