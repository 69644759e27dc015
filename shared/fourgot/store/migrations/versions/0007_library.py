"""People's libraries, and their full-text index."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE full_text USING fts5(
            terms, content=library_parts, content_rowid=id, tokenize=ascii, detail=none, columnsize=0)""",
        """CREATE TRIGGER full_text_insert AFTER INSERT ON library_parts BEGIN
            INSERT INTO full_text (rowid, terms) VALUES (new.id, new.terms); END""",
        """CREATE TRIGGER full_text_delete AFTER DELETE ON library_parts BEGIN
            INSERT INTO full_text (full_text, rowid, terms) VALUES ('delete', old.id, old.terms); END""",
    ],
    "postgresql": [
        "CREATE INDEX full_text ON library_parts USING gin (array_to_tsvector(string_to_array(terms, ' ')))"
    ],
}


def upgrade() -> None:
    op.create_table(
        "library_items",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("person", sa.String, nullable=False),
        sa.Column("key", sa.String, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("state", sa.String, nullable=False, index=True),
        sa.Column("failure", sa.Text),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("added", sa.Double, nullable=False),
        sa.Column("removed", sa.Double, index=True),
        sa.Index("ix_library_items_key", "person", "key", unique=True),
        sa.Index("ix_library_items_list", "person", "state", "added"),
    )
    op.create_table(
        "library_documents",
        sa.Column("item", sa.String, primary_key=True),
        sa.Column("person", sa.String, nullable=False, index=True),
        sa.Column("document", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "library_parts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("item", sa.String, nullable=False, index=True),
        sa.Column("person", sa.String, nullable=False),
        sa.Column("language", sa.String, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("terms", sa.Text, nullable=False),
        sa.Index("ix_library_parts_language", "person", "language"),
    )
    for statement in FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)
