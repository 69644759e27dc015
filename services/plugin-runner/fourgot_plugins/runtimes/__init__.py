"""What runs inside a plugin's process. Each language has a `host.py`, which is started as a script.

These modules import little, and nothing of `fourgot`, so that each plugin costs little memory.
"""
