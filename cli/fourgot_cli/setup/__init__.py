"""`4got setup`."""

from fourgot_cli.setup.command import app

__all__ = ["app"]
