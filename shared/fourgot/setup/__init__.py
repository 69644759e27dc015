"""Changing the settings for the operator, as `4got setup` and the admin panel do."""
