"""A visitor's preferences, site rules and lenses. `pages` imports this, so only `routes` may import it."""

from fourgot_gateway.preferences.cookies import Preferences, lenses_of, read_preferences

__all__ = ["Preferences", "lenses_of", "read_preferences"]
