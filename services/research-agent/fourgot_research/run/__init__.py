"""What a run keeps as it goes: its deadline, its events, its record and its budget."""
