"""Registries of plugins: their index, and installing from them. `plugins/` is the project's own."""
