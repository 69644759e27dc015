"""The plugin runner: the only place where plugins and the agent's scripts run."""
