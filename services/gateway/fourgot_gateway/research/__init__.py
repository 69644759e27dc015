"""Research: starting a run, relaying its events, the oracle box and saved threads."""
