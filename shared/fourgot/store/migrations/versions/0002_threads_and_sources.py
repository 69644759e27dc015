"""Threads, uploads, allowances and the plugins' store. A run's sources move out of its JSON into a table."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("tokens", sa.Column("runs_per_day", sa.Integer))
    op.add_column("tokens", sa.Column("tokens_per_day", sa.BigInteger))
    op.add_column("tokens", sa.Column("link", sa.String))
    op.create_table(
        "ended_sessions",
        sa.Column("token", sa.String, primary_key=True),
        sa.Column("id", sa.String, primary_key=True),
    )
    op.create_table(
        "account_usage",
        sa.Column("day", sa.String, primary_key=True),
        sa.Column("account", sa.String, primary_key=True),
        sa.Column("runs", sa.Integer, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "plugin_store",
        sa.Column("plugin", sa.String, primary_key=True),
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "uploads",
        sa.Column("run", sa.String, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
    )
    threads = op.create_table(
        "threads",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("owner", sa.String, nullable=False, index=True),
        sa.Column("updated", sa.Double, nullable=False, index=True),
        sa.Column("deleted", sa.Double),
        sa.Column("share", sa.String, unique=True),
        sa.Column("private", sa.Boolean, nullable=False),
    )
    sources = op.create_table(
        "sources",
        sa.Column("run", sa.String, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    for column in (
        sa.Column("thread", sa.String, nullable=False, server_default="", index=True),
        sa.Column("profile", sa.String, nullable=False, server_default="default"),
        sa.Column("stepped_down", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("searchable", sa.Text, nullable=False, server_default=""),
        sa.Column("progress", sa.LargeBinary),
    ):
        op.add_column("ai_research", column)
    _convert_runs(threads, sources)


def _convert_runs(threads: sa.Table, sources: sa.Table) -> None:
    connection = op.get_bind()
    runs = sa.Table("ai_research", sa.MetaData(), autoload_with=connection)
    parents = {row.id: row.parent for row in connection.execute(sa.select(runs.c.id, runs.c.parent))}
    new_threads: dict[str, dict[str, Any]] = {}
    for run_id in parents:  # one at a time, as a run can hold megabytes
        run = connection.execute(sa.select(runs).filter_by(id=run_id)).one()
        details = json.loads(run.details)
        op.bulk_insert(sources, [_source(run_id, page) for page in details.pop("pages", [])])

        first = run_id
        while parents[first] in parents:
            first = parents[first]
        thread = new_threads.setdefault(
            first, {"id": first, "owner": run.owner, "updated": 0, "private": False}
        )
        thread["updated"] = max(thread["updated"], run.started)
        thread["private"] |= bool(details.get("private_servers"))

        answer = details.get("answer", {}).get("text", "")
        converted = {
            "thread": first,
            "stepped_down": run.outcome == "quoted" and bool(details.get("model")),
            "searchable": _storable(f"{run.question}\n{answer}").casefold(),
            "details": json.dumps(details, ensure_ascii=False),
        }
        connection.execute(sa.update(runs).filter_by(id=run_id).values(converted))
    op.bulk_insert(threads, list(new_threads.values()))


def _source(run_id: str, page: dict[str, Any]) -> dict[str, Any]:
    url, title, text = (_storable(page[field]) for field in ("url", "title", "text"))
    # No kind was stored. A wiki's panel or definition has its article's URL, but is a single line.
    is_instant = title == "Instant answer" or ("/wiki/" in url and "\n" not in text)
    kind = "instant-answer" if is_instant else "page" if url else "tool-result"
    return {"run": run_id, "number": page["number"], "kind": kind, "url": url, "title": title, "text": text}


def _storable(text: str) -> str:
    return text.replace("\0", "")  # PostgreSQL's text cannot hold it
