"""What a plugin is, before it runs: its file, what it says of itself, its settings and its permissions."""
