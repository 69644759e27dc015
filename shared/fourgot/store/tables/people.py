"""Who may sign in, and what they have spent."""

from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, String, Table, Text

from fourgot.store.tables import metadata

# In any table, a column named `person` holds one of these ids. Its rows are exported and removed with them.
people = Table(
    "people",
    metadata,
    Column("id", String, primary_key=True),  # also the owner of their threads
    Column("name", String, nullable=False),
    Column("folded_name", String, nullable=False, unique=True),
    Column("tier", String, nullable=False),
    Column("created", Double, nullable=False),
    Column("runs_per_day", Integer),
    Column("tokens_per_day", BigInteger),
    Column("password", String),  # its Argon2 hash
    Column("preferences", Text),  # JSON: those that differ from the operator's
    Column("locks", Text, nullable=False),  # JSON
)

credentials = Table(
    "credentials",
    metadata,
    Column("digest", String, primary_key=True),  # of its secret
    Column("kind", String, nullable=False),
    Column("person", String, index=True),  # none for a link that makes the first admin
    Column("name", String, nullable=False),  # of the token, the browser or the provider
    Column("created", Double, nullable=False),
    Column("used", Double),
    Column("token", String),  # the digest of the token that it ends with
)

# What was ended on purpose, so that a backup does not bring it back.
revocations = Table(
    "revocations",
    metadata,
    Column("digest", String, primary_key=True),  # of a secret, a password's hash or a person's id
    Column("time", Double, nullable=False),
)

# One row.
access = Table(
    "access",
    metadata,
    Column("version", String, primary_key=True),  # new with each change to people or credentials
    Column("guest_locks", Text, nullable=False),  # JSON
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

# The same for each person and each model profile, which can have allowances of their own.
account_usage = Table(
    "account_usage",
    metadata,
    Column("day", String, primary_key=True),
    Column("account", String, primary_key=True),  # "person:ID" or "profile:NAME"
    Column("runs", Integer, nullable=False),
    Column("tokens", BigInteger, nullable=False),
)
