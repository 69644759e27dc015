"""Where a run's tools come from, and running their calls. The built-in ones are in `tools`."""
