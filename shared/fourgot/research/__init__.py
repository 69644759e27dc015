"""What the gateway and the agent both know of a run: its events, and its answer as Markdown."""
