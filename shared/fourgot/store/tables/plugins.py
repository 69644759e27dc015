"""What plugins store."""

from sqlalchemy import BigInteger, Column, String, Table, Text

from fourgot.store.tables import metadata

plugin_store = Table(
    "plugin_store",
    metadata,
    Column("plugin", String, primary_key=True),
    Column("person", String, primary_key=True, server_default=""),  # an id; empty for what all share
    Column("key", String, primary_key=True),
    Column("value", Text, nullable=False),  # JSON
    Column("size", BigInteger, nullable=False),  # bytes of key and value, for the quota
)
