"""Threads can be named and pinned."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("threads", sa.Column("title", sa.Text))
    op.add_column("threads", sa.Column("pinned", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("threads", sa.Column("restored", sa.Double))
    op.drop_index("ix_threads_owner", "threads")
    op.create_index("ix_threads_history", "threads", ["owner", "pinned", "updated"])
