"""The processes that turn a download into text. They load none of the service, so they start quickly."""
