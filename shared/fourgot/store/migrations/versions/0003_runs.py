"""Sources become typed documents, a run's sentences become notices, and uploads are counted."""

import json
import re
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

Json = dict[str, Any]

# The stored text was Markdown in its blocks only. Within a line, only ~~ was a mark.
ITEM = r"[^\S\n]*+(?:[-*+•]|\d{1,3}[.)])[ ]++"
BLOCK = re.compile(
    rf"""(?mx)
    ^<!--[ ]page[ ](?P<page>\d{{1,5}})[ ]-->$
    | ^(?P<replies> <!--[ ]replies[ ]--> )$
    | ^(?P<heading> \#{{1,6}}[ ].+ )
    | ^(?P<code> (?P<fence>```++).*+ (?P<lines>(?:\n(?!(?P=fence)).*+)*+) (?:\n(?P=fence))? )
    | ^(?P<table> \|.*+ (?:\n\|.*+)*+ )
    | ^(?P<list> {ITEM}.*+ (?:\n{{1,2}}{ITEM}.*+ | \n[ ]{{2}}.*+)*+ )
    | (?P<definition> \S.*+ \n:[ ].++ )
    | (?P<paragraph> \S.*+ (?:\n(?!{ITEM}|\#{{1,6}}[ ]|\||```|<!--)[^\S\n]*+\S.*+)*+ )
    """
)
WRAP = re.compile(r"(?<=[^\W\d_]|,)\n {0,8}(?=[^\W\d_A-Z])")  # a line that was broken in mid-sentence
UNREADABLE_UPLOAD = re.compile(r"“(?P<name>.*)” could not be read: (?P<reason>.*)\.")


def upgrade() -> None:
    op.drop_index("ix_ai_research_owner", "ai_research")
    op.drop_index("ix_ai_research_thread", "ai_research")
    for name in ("owner", "thread", "outcome", "stepped_down"):
        op.create_index(f"runs_by_{name}", "ai_research", [name, "started"])
    for name, condition in (
        ("runs_failed", sa.text("(outcome IN ('failed', 'no-sources') OR stepped_down)")),
        ("runs_with_friction", sa.text("friction != ''")),
    ):
        op.create_index(name, "ai_research", ["started"], sqlite_where=condition, postgresql_where=condition)
    op.add_column("uploads", sa.Column("account", sa.String, nullable=False, server_default=""))
    op.add_column("uploads", sa.Column("size", sa.BigInteger, nullable=False, server_default="0"))
    op.create_index("uploads_by_account", "uploads", ["account", "run", "size"])

    # A follow-up had a copy of each source that it inherited.
    op.execute("""
        DELETE FROM sources WHERE (run, number) IN (
            SELECT own.run, own.number FROM sources AS own
            JOIN ai_research AS child ON child.id = own.run
            JOIN sources AS kept ON (kept.run, kept.number, kept.url) = (child.parent, own.number, own.url)
        )""")
    op.execute('ALTER TABLE sources RENAME COLUMN "text" TO document')
    _convert_runs()


def _convert_runs() -> None:
    connection, metadata = op.get_bind(), sa.MetaData()
    runs, sources, uploads, threads = (
        sa.Table(name, metadata, autoload_with=connection)
        for name in ("ai_research", "sources", "uploads", "threads")
    )
    private_threads = set()
    for run_id in connection.scalars(sa.select(runs.c.id)).all():  # one at a time, as one can hold megabytes
        run = connection.execute(sa.select(runs).filter_by(id=run_id)).one()
        details = _details(run)
        if details["private_origins"] and details.get("answer"):
            private_threads.add(run.thread)
        if details.get("failure", {}).get("code") == "upload-unreadable":
            connection.execute(sa.delete(uploads).filter_by(run=run_id))
        # A report that was under way keeps its sources, and plans again.
        changes = {"details": json.dumps(details, ensure_ascii=False), "progress": None}
        connection.execute(sa.update(runs).filter_by(id=run_id).values(changes))
        for source in connection.execute(sa.select(sources).filter_by(run=run_id)).all():
            document = json.dumps(
                {"title": source.title, "blocks": list(_blocks(source.document))}, ensure_ascii=False
            )
            connection.execute(
                sa.update(sources).filter_by(run=run_id, number=source.number).values(document=document)
            )
    # An unreadable file had made these private. Their links stay ended, as their owners have seen them to be.
    for thread in set(connection.scalars(sa.select(threads.c.id).where(threads.c.private))) - private_threads:
        connection.execute(sa.update(threads).filter_by(id=thread).values(private=False, share=None))


def _details(run: Any) -> Json:
    details: Json = json.loads(run.details)
    if not details.get("request"):
        asked = {
            "run": run.id,
            "owner": run.owner,
            "question": run.question,
            "search": {"query": run.question},
        }
        details["request"] = asked | {"parent": run.parent, "thread": run.thread}
    details["questions"] = list(
        dict.fromkeys(filter(None, [details.pop("first_question", ""), run.question]))
    )
    servers = [f"mcp:{name}" for name in details.pop("private_servers", [])]
    is_private = details.pop("private", False)
    if servers:  # then only its sources tell whether it had files too
        is_private = any(
            each.get("kind") == "upload" for each in (details.get("answer") or {}).get("sources", [])
        )
    details["private_origins"] = servers + ["upload"] * is_private

    details["unreadable"] = {url: _verbatim(why) for url, why in details.get("unreadable", {}).items()}
    if cause := details.pop("cause", ""):
        details["causes"] = [_verbatim(cause)]
    if error := details.pop("error", ""):
        details["failure"] = _verbatim(error)
        if run.outcome in ("stopped", "interrupted"):
            details["failure"] = {"code": f"research-{run.outcome}"}
        elif unreadable := UNREADABLE_UPLOAD.fullmatch(error):
            details["failure"] = {"code": "upload-unreadable", "values": unreadable.groupdict()}

    if answer := details.get("answer"):
        note = answer.pop("note", "").replace("No language model is configured.", "").strip()
        answer["notices"] = [_verbatim(note)] if note else []
        answer["sure"] = answer.get("found", True)
        for claim in answer.get("claims", []):
            if claim.get("doubt") and claim.get("verdict", "supported") == "supported":
                claim["verdict"] = "not-found"
    return details


def _verbatim(text: str) -> Json:
    return {"code": "verbatim", "values": {"text": text}}


def _blocks(text: str) -> Iterator[Json]:
    shared: Json = {}
    for found in BLOCK.finditer(re.sub(r"\r\n?", "\n", text)):
        kind, content = found.lastgroup, found[0].rstrip()
        block: Json = {"type": kind, **shared}
        if kind == "page":
            shared["place"] = {"page": int(found["page"])}
        elif kind == "replies":
            shared["role"] = "reply"
        elif kind == "heading":
            marks, title = content.split(" ", 1) if " " in content else (content, "")
            yield block | {"content": _inline(title), "level": len(marks)}
        elif kind == "code":
            yield block | {"text": found["lines"].removeprefix("\n")}
        elif kind == "table":
            yield block | _table(content.split("\n"))
        elif kind == "list":
            yield block | {"items": list(_items(content))}
        elif kind == "definition":
            term, _, meaning = content.partition("\n: ")
            yield block | {"term": _inline(term), "content": _inline(meaning)}
        else:
            yield block | {"content": _inline(WRAP.sub(" ", content))}


def _table(lines: list[str]) -> Json:
    def cells(line: str) -> list[str]:
        parted = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
        return [_inline(cell.strip().replace("\\|", "|"))["text"] for cell in parted]

    has_head = len(lines) > 1 and re.fullmatch(r"[|: ]*+-[-|: ]*", lines[1])
    head, rows = (cells(lines[0]), lines[2:]) if has_head else ([], lines)
    return {"head": head, "rows": [[cells(row)] for row in rows]}


def _items(text: str) -> Iterator[Json]:
    _, *parts = re.split(rf"(?m)^({ITEM})", text)
    indents = [-1]
    for marker, words in zip(parts[::2], parts[1::2], strict=True):
        indent = len(marker) - len(marker.lstrip())
        indents = [*(each for each in indents if each < indent), indent]
        number = marker.strip() if marker.strip()[0].isdigit() else ""
        yield {"content": _inline(" ".join(words.split())), "number": number, "depth": len(indents) - 2}


def _inline(marked: str) -> Json:
    text, *rest = re.split(r"~~([^~\n]+)~~", marked)
    struck = []
    for words, after in zip(rest[::2], rest[1::2], strict=True):
        struck.append([len(text), words])
        text += after.lstrip(" ") if text[-1:] in ("", " ") else after
    return {"text": text, "struck": struck} if struck else {"text": text}
