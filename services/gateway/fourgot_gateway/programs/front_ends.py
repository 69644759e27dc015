"""What chat front ends write themselves: prompts for titles and the like, and templates for files."""

import re
import textwrap

from msgspec import json

TITLE_CHARACTERS = 50

CONTEXT = re.compile(r"\A### Task:.*?<context>(?P<sources>.*)</context>", re.DOTALL)
SOURCE = re.compile(r'<source id="\w+"(?: name="(?P<name>[^"]*)")?[^<>]*>')
ATTACHED_FILES = re.compile(r"\A\s*<attached_files>.*?</attached_files>", re.DOTALL)
TITLE_PROMPT = re.compile(r"[^\n]{0,200}\btitle\b[^\n]{0,200}\bconversation\b")
WANTED_KEY = re.compile(r'\{\s*"(\w+)":')
TURN = re.compile(r"^(user|assistant|ai|system): ", re.IGNORECASE | re.MULTILINE)


def without_template(message: str) -> tuple[str, dict[str, str]]:
    """What the person typed, and the excerpts of their files that the front end put before it, by name."""
    excerpts: dict[str, str] = {}
    if template := CONTEXT.match(message):
        _, *pieces = SOURCE.split(template["sources"])
        for name, piece in zip(pieces[::2], pieces[1::2], strict=True):
            name = name or "Attachment"
            excerpts[name] = f"{excerpts.get(name, '')}\n\n{piece.rpartition('</source>')[0]}".strip()
        message = message[template.end() :]
    return ATTACHED_FILES.sub("", message).strip(), {name: text for name, text in excerpts.items() if text}


def task_reply(message: str) -> str | None:
    """What a front end's prompt asks for. None for any other message.

    Such a prompt holds the whole chat, so it must never be searched for.
    """
    is_marked = message.startswith("### Task:") or "</chat_history>" in message
    if CONTEXT.match(message) or not (is_marked or (TITLE_PROMPT.match(message) and TURN.search(message))):
        return None
    instructions, *turns = TURN.split(message.rpartition("</chat_history>")[0] or message)
    asked = [text for role, text in zip(turns[::2], turns[1::2], strict=True) if role.lower() == "user"]
    asked = [without_template(text)[0] for text in asked] or [""]
    title = textwrap.shorten(asked[0].partition("\n")[0], TITLE_CHARACTERS, placeholder="…") or "Research"
    if not (key := WANTED_KEY.search(instructions)):
        return title
    replies = {"title": title, "tags": ["Research"], "queries": asked[-1:], "follow_ups": []}
    return json.encode({key[1]: replies.get(key[1], "")}).decode()
