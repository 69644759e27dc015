"""The runner's end of a plugin's process. The other end is in `runtimes`."""
