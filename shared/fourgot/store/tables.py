"""The tables as they are today. Changing one needs a migration. Times are Unix seconds."""

from sqlalchemy import BigInteger, Boolean, Column, Double, LargeBinary, MetaData, String, Table, Text

REVISION = "0001"

metadata = MetaData()

tokens = Table(
    "tokens",
    metadata,
    Column("name", String, primary_key=True),
    Column("digest", String, nullable=False, unique=True),
    Column("tier", String, nullable=False),
    Column("created", Double, nullable=False),
    Column("invitation", Boolean, nullable=False),  # the secret is good for one sign-in only
)

signing_keys = Table(
    "signing_keys",
    metadata,
    Column("name", String, primary_key=True),
    Column("key", LargeBinary, nullable=False),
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
)

# Apart from the runs, so that deleting a run does not refund its tokens.
token_usage = Table(
    "token_usage",
    metadata,
    Column("day", String, primary_key=True),
    Column("tokens", BigInteger, nullable=False),
)
