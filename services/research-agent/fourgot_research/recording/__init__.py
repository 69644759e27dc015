"""What is kept of a run: its record, and the tokens that it spends."""
