"""The plugin runner: the only place where Lua runs."""
