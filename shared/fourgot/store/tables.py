"""The tables as they are today. Changing one needs a migration. Times are Unix seconds."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

REVISION = "0002"

metadata = MetaData()

tokens = Table(
    "tokens",
    metadata,
    Column("name", String, primary_key=True),
    Column("digest", String, nullable=False, unique=True),
    Column("tier", String, nullable=False),
    Column("created", Double, nullable=False),
    Column("invitation", Boolean, nullable=False),  # nobody has used it yet
    Column("link", String),  # the digest of a secret that is good for one sign-in
    Column("runs_per_day", Integer),
    Column("tokens_per_day", BigInteger),
)

ended_sessions = Table(
    "ended_sessions",
    metadata,
    Column("token", String, primary_key=True),  # its digest
    Column("id", String, primary_key=True),
)

signing_keys = Table(
    "signing_keys",
    metadata,
    Column("name", String, primary_key=True),
    Column("key", LargeBinary, nullable=False),
)

threads = Table(
    "threads",
    metadata,
    Column("id", String, primary_key=True),  # that of its first run
    Column("owner", String, nullable=False, index=True),
    Column("updated", Double, nullable=False, index=True),  # when its newest run started
    Column("deleted", Double),  # hidden since then; erased once that can no longer be undone
    Column("share", String, unique=True),  # the secret of its read-only link
    Column("private", Boolean, nullable=False),  # it holds uploads or a private server's data
)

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

# Apart from the runs, so that deleting a run does not refund its tokens.
token_usage = Table(
    "token_usage",
    metadata,
    Column("day", String, primary_key=True),
    Column("tokens", BigInteger, nullable=False),
)

# The same for each access token and each model profile, which can have allowances of their own.
account_usage = Table(
    "account_usage",
    metadata,
    Column("day", String, primary_key=True),
    Column("account", String, primary_key=True),  # "token:NAME" or "profile:NAME"
    Column("runs", Integer, nullable=False),
    Column("tokens", BigInteger, nullable=False),
)

plugin_store = Table(
    "plugin_store",
    metadata,
    Column("plugin", String, primary_key=True),
    Column("key", String, primary_key=True),
    Column("value", Text, nullable=False),  # JSON
    Column("size", BigInteger, nullable=False),  # bytes of key and value, for the quota
)
