"""What a plugin stores can belong to one person. What it stored before stays shared."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    # SQLite cannot change a primary key, and PostgreSQL would keep the old one's name through a rename.
    op.execute("CREATE TABLE plugin_store_before AS SELECT * FROM plugin_store")
    op.drop_table("plugin_store")
    op.create_table(
        "plugin_store",
        sa.Column("plugin", sa.String, primary_key=True),
        sa.Column("person", sa.String, primary_key=True, server_default=""),
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
    )
    op.execute("INSERT INTO plugin_store SELECT plugin, '', key, value, size FROM plugin_store_before")
    op.drop_table("plugin_store_before")
