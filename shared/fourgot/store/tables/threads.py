"""Threads of runs."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, String, Table, Text, false

from fourgot.store.tables import metadata

threads = Table(
    "threads",
    metadata,
    Column("id", String, primary_key=True),  # that of its first run
    Column("owner", String, nullable=False),
    Column("updated", Double, nullable=False, index=True),  # when its newest run started
    Column("deleted", Double),  # hidden since then; erased once that can no longer be undone
    Column("share", String, unique=True),  # the secret of its read-only link
    Column("private", Boolean, nullable=False),  # it holds uploads or a private server's data
    Column("title", Text),  # what its owner named it
    Column("pinned", Boolean, nullable=False, server_default=false()),  # it does not expire
    Column("restored", Double),  # when it came back from a backup, or was unpinned
    Column("serial", BigInteger, index=True),  # its number in the index of words
    Column("words", Text),  # of its name, its questions and its answers
    Index("ix_threads_history", "owner", "pinned", "updated"),
)
