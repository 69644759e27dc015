"""A visitor's preferences and site rules. `pages` imports this, so only `routes` may import `pages`."""

from fourgot_gateway.preferences.cookies import Preferences, read_preferences

__all__ = ["Preferences", "read_preferences"]
