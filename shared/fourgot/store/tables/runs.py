"""Research runs, with what they read."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    String,
    Table,
    Text,
    text,
)

from fourgot.store.tables import metadata

# A partial index serves only a query that has its very words, with no parameter in them.
HAS_FAILED = text("(outcome IN ('failed', 'no-sources') OR stepped_down)")
HAS_FRICTION = text("friction != ''")

ai_research = Table(
    "ai_research",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner", String, nullable=False),
    Column("parent", String),
    Column("question", Text, nullable=False),
    Column("outcome", String, nullable=False),
    Column("started", Double, nullable=False, index=True),
    Column("deadline", Double, nullable=False),
    Column("finished", Double),
    Column("tokens", BigInteger, nullable=False),
    Column("friction", Text, nullable=False),  # one report a line
    Column("details", Text, nullable=False),  # JSON: runs.Details
    Column("thread", String, nullable=False),
    Column("profile", String, nullable=False),
    Column("stepped_down", Boolean, nullable=False),
    Column("searchable", Text, nullable=False),  # the question and the answer, case-folded
    Column("progress", LargeBinary),  # what a deep report resumes from
    *(Index(f"runs_by_{name}", name, "started") for name in ("owner", "thread", "outcome", "stepped_down")),
    # They are partial in PostgreSQL too. Saying so here would load its dialect, 3 MB, beside SQLite's.
    Index("runs_failed", "started", sqlite_where=HAS_FAILED),
    Index("runs_with_friction", "started", sqlite_where=HAS_FRICTION),
)

sources = Table(
    "sources",
    metadata,
    Column("run", String, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("url", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("document", Text, nullable=False),  # JSON: a Document
)

uploads = Table(
    "uploads",
    metadata,
    Column("run", String, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),  # empty once its run has an answer
    Column("created", Double, nullable=False),
    Column("account", String, nullable=False, server_default=""),  # whose limit it counts towards
    Column("size", BigInteger, nullable=False, server_default="0"),  # of the content, and then of its text
    Index("uploads_by_account", "account", "run", "size"),
)
