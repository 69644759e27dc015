"""From bytes to a document, with one reader for each format."""
