"""The life of a run. `steps` is its path from question to answer; start reading there."""
