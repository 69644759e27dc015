"""People's libraries."""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, String, Table, Text

from fourgot.store.tables import metadata

library_items = Table(
    "library_items",
    metadata,
    Column("id", String, primary_key=True),
    Column("person", String, nullable=False),
    Column("key", String, nullable=False),  # a digest of its address or, for a file, of its text
    Column("url", Text, nullable=False),  # empty for a file
    Column("title", Text, nullable=False),
    Column("state", String, nullable=False, index=True),
    Column("failure", Text),  # JSON: the Notice of why it could not be read
    Column("size", BigInteger, nullable=False),  # bytes of text, for the quota
    Column("added", Double, nullable=False),
    Column("removed", Double, index=True),  # hidden since then; erased once that can no longer be undone
    Index("ix_library_items_key", "person", "key", unique=True),
    Index("ix_library_items_list", "person", "state", "added"),
)

library_documents = Table(
    "library_documents",
    metadata,
    Column("item", String, primary_key=True),
    Column("person", String, nullable=False, index=True),
    Column("document", LargeBinary, nullable=False),  # JSON, compressed
)

# The database's full-text index is over `terms`. The migration makes it, since each database has its own.
library_parts = Table(
    "library_parts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("item", String, nullable=False, index=True),
    Column("person", String, nullable=False),
    Column("language", String, nullable=False),
    Column("text", Text, nullable=False),
    Column("terms", Text, nullable=False),
    Index("ix_library_parts_language", "person", "language"),
)
