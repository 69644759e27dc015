"""Research runs, with what they read."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, String, Table, Text

from fourgot.store.tables import metadata

ai_research = Table(
    "ai_research",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner", String, nullable=False, index=True),
    Column("parent", String),
    Column("question", Text, nullable=False),
    Column("outcome", String, nullable=False),
    Column("started", Double, nullable=False, index=True),
    Column("deadline", Double, nullable=False),
    Column("finished", Double),
    Column("tokens", BigInteger, nullable=False),
    Column("friction", Text, nullable=False),  # one report a line
    Column("details", Text, nullable=False),  # JSON: runs.Details
    Column("thread", String, nullable=False, index=True),
    Column("profile", String, nullable=False),
    Column("stepped_down", Boolean, nullable=False),
    Column("searchable", Text, nullable=False),  # the question and the answer, case-folded
    Column("progress", LargeBinary),  # what a deep report resumes from
)

sources = Table(
    "sources",
    metadata,
    Column("run", String, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("kind", String, nullable=False),
    Column("url", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("text", Text, nullable=False),
)

uploads = Table(
    "uploads",
    metadata,
    Column("run", String, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
    Column("created", Double, nullable=False),
)
