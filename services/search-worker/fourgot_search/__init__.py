"""The search worker: asks engines and oracles, and merges what they find."""
