"""Finding sources: the visitor's own files and links, then a search and its top results."""
