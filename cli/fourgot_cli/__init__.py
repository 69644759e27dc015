"""The `4got` command."""
