"""Using a running instance over HTTP, from a terminal or from an assistant."""
