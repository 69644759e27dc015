"""People, who have tokens, sessions and preferences. Each token becomes a person with that token."""

import hashlib
import hmac
import time
import unicodedata
from base64 import urlsafe_b64encode
from itertools import count

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    people = op.create_table(
        "people",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("folded_name", sa.String, nullable=False, unique=True),
        sa.Column("tier", sa.String, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("runs_per_day", sa.Integer),
        sa.Column("tokens_per_day", sa.BigInteger),
        sa.Column("password", sa.String),
        sa.Column("preferences", sa.Text),
        sa.Column("locks", sa.Text, nullable=False),
    )
    credentials = op.create_table(
        "credentials",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("person", sa.String, index=True),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("used", sa.Double),
        sa.Column("token", sa.String),
    )
    revocations = op.create_table(
        "revocations",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
    )
    access = op.create_table(
        "access",
        sa.Column("version", sa.String, primary_key=True),
        sa.Column("guest_locks", sa.Text, nullable=False),
    )
    op.bulk_insert(access, [{"version": "first", "guest_locks": "{}"}])
    _convert_tokens(people, credentials)
    _convert_ended_sessions(revocations)
    op.drop_table("ended_sessions")
    op.drop_table("tokens")


def _convert_tokens(people: sa.Table, credentials: sa.Table) -> None:
    connection, taken = op.get_bind(), set()
    for token in connection.execute(sa.text("SELECT * FROM tokens ORDER BY created")).all():
        person = None
        if not token.invitation:  # else it is the first admin, who has yet to come
            # This is already the owner of the token's threads.
            person = _sign("owner-token", token.digest)
            # Tokens' names could differ in case alone.
            names = (token.name if number == 1 else f"{token.name} {number}" for number in count(1))
            name = next(name for name in names if _folded(name) not in taken)
            taken.add(_folded(name))
            kept = {
                field: getattr(token, field)
                for field in ("tier", "created", "runs_per_day", "tokens_per_day")
            }
            op.bulk_insert(
                people, [{"id": person, "name": name, "folded_name": _folded(name), "locks": "{}", **kept}]
            )
            secret = {"digest": token.digest, "kind": "token", "name": token.name, "created": token.created}
            op.bulk_insert(credentials, [secret | {"person": person}])
            renamed = sa.text("UPDATE account_usage SET account = :new WHERE account = :old")
            connection.execute(renamed, {"old": f"token:{token.name}", "new": f"person:{person}"})
        if token.link:
            link = {"digest": token.link, "kind": "link", "name": "", "created": time.time()}
            op.bulk_insert(credentials, [link | {"person": person, "token": person and token.digest}])


def _convert_ended_sessions(revocations: sa.Table) -> None:
    """Only the ended sessions were stored. The gateway records each other one when its cookie next comes."""
    for ended in op.get_bind().execute(sa.text("SELECT token, id FROM ended_sessions")).all():
        session = f"{ended.token}.{ended.id}"
        cookie = f"{session}.{_sign('session', session)}"
        op.bulk_insert(
            revocations, [{"digest": hashlib.sha256(cookie.encode()).hexdigest(), "time": time.time()}]
        )


def _sign(purpose: str, text: str) -> str:
    # There is no key if no gateway has ever run, and then nothing was signed.
    key = op.get_bind().scalar(sa.text("SELECT key FROM signing_keys WHERE name = 'gateway'")) or b""
    return urlsafe_b64encode(hmac.digest(bytes(key), f"{purpose}\0{text}".encode(), "sha256")[:18]).decode()


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
