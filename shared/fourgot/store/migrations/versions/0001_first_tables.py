"""Tokens, signing keys, research runs and token usage."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "tokens",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("digest", sa.String, nullable=False, unique=True),
        sa.Column("tier", sa.String, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("invitation", sa.Boolean, nullable=False),
    )
    op.create_table(
        "signing_keys",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("key", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "ai_research",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("owner", sa.String, nullable=False, index=True),
        sa.Column("parent", sa.String),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("outcome", sa.String, nullable=False),
        sa.Column("started", sa.Double, nullable=False, index=True),
        sa.Column("deadline", sa.Double, nullable=False),
        sa.Column("finished", sa.Double),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("friction", sa.Text, nullable=False),
        sa.Column("details", sa.Text, nullable=False),
    )
    op.create_table(
        "token_usage",
        sa.Column("day", sa.String, primary_key=True),
        sa.Column("tokens", sa.BigInteger, nullable=False),
    )
