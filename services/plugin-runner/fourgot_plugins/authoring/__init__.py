"""Writing a plugin: starting one from a template, and trying it with no server."""
