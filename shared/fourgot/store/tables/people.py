"""Who may sign in, and what they have spent."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, LargeBinary, String, Table

from fourgot.store.tables import metadata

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
