"""Threads can be named and pinned, and their words are indexed."""

import sqlalchemy as sa
from alembic import op

from fourgot.store.thread_words import index_columns

revision = "0004"
down_revision = "0003"

ADD = """INSERT INTO full_text_threads (rowid, owner, words)
    SELECT new.serial, new.owner, new.words WHERE new.serial IS NOT NULL;"""
REMOVE = """INSERT INTO full_text_threads (full_text_threads, rowid, owner, words)
    SELECT 'delete', old.serial, old.owner, old.words WHERE old.serial IS NOT NULL;"""
FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE full_text_threads USING fts5(
            owner, words, content='', detail=column, columnsize=0, tokenize="ascii tokenchars '+#-_:.='")""",
        f"CREATE TRIGGER full_text_threads_insert AFTER INSERT ON threads BEGIN {ADD} END",
        f"CREATE TRIGGER full_text_threads_delete AFTER DELETE ON threads BEGIN {REMOVE} END",
        f"""CREATE TRIGGER full_text_threads_update AFTER UPDATE OF serial, owner, words ON threads
            WHEN (old.serial, old.owner, old.words) IS NOT (new.serial, new.owner, new.words)
            BEGIN {REMOVE} {ADD} END""",
    ],
    "postgresql": [
        "CREATE INDEX full_text_threads ON threads USING gin (array_to_tsvector(string_to_array(words, ' ')))"
    ],
}


def upgrade() -> None:
    for column in (
        sa.Column("title", sa.Text),
        sa.Column("pinned", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("restored", sa.Double),
        sa.Column("serial", sa.BigInteger, index=True),
        sa.Column("words", sa.Text),
    ):
        op.add_column("threads", column)
    op.drop_index("ix_threads_owner", "threads")
    op.create_index("ix_threads_history", "threads", ["owner", "pinned", "updated"])
    connection = op.get_bind()
    for statement in FULL_TEXT[connection.dialect.name]:
        connection.exec_driver_sql(statement)
    _index_threads(connection)


def _index_threads(connection: sa.Connection) -> None:
    texts = sa.text("SELECT searchable FROM ai_research WHERE thread = :id")
    change = sa.text("UPDATE threads SET serial = :serial, words = :words WHERE id = :id")
    for thread, updated in connection.execute(
        sa.text("SELECT id, updated FROM threads ORDER BY updated")
    ).all():
        columns = index_columns(thread, updated, connection.scalars(texts, {"id": thread}))
        connection.execute(change, {"id": thread, **columns})
