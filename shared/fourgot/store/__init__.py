"""What 4got keeps: tokens, signing keys and research runs, in SQLite or PostgreSQL."""

from fourgot.store.database import Database, StoreError

__all__ = ["Database", "StoreError"]
