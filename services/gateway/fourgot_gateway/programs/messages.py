"""From the messages of a chat, in either of OpenAI's protocols, to a question with its files and history."""

import binascii
import re
from base64 import b64decode
from dataclasses import dataclass
from io import BytesIO

from msgspec import Struct

from fourgot.messages.research import Exchange
from fourgot.messages.search import MAX_QUERY_LENGTH
from fourgot_gateway.programs.front_ends import without_template
from fourgot_gateway.refusals import Refusal
from fourgot_gateway.research.uploads import MAX_FILE_MEGABYTES, MAX_FILES, Upload, file_name

MAX_MESSAGE_CHARACTERS = 100_000
MAX_EARLIER = 10
MAX_EARLIER_CHARACTERS = 4000
QUESTION_CHARACTERS = 400  # a longer paragraph of a long message is what was pasted, not what is asked

TEXT_PARTS = ("text", "input_text", "output_text")
FILE_PARTS = ("file", "input_file")
CODE = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
QUESTION_MARK = re.compile(r"[?？؟](?:\s|$)")
PLAIN_WORD = re.compile(r"[(\"'`“¿¡]*(?:[^\W\d_]|[.'’+#-]|\d(?!\d{4}))+[)\"'`”,;:.!?？؟。]*")
ERROR = re.compile(r"error|exception|fatal|failed|panic", re.IGNORECASE)


class File(Struct):
    filename: str | None = None
    file_data: str | None = None


class Part(File, kw_only=True):
    """Chat Completions puts a file's fields under `file`, and Responses in the part itself."""

    type: str
    text: str | None = None
    file: File | None = None


class Message(Struct):
    role: str = ""  # a tool's call or output has none
    content: str | list[Part] | None = None

    @property
    def parts(self) -> list[Part]:
        return self.content if isinstance(self.content, list) else [Part(type="text", text=self.content)]

    @property
    def text(self) -> str:
        return "\n".join(part.text or "" for part in self.parts if part.type in TEXT_PARTS).strip()


@dataclass(frozen=True)
class Prompt:
    question: str
    context: str  # the rest of a long message
    uploads: list[Upload]
    earlier: list[Exchange]


def last_user_message(messages: list[Message]) -> Message:
    return next((message for message in reversed(messages) if message.role == "user"), Message())


def read_prompt(messages: list[Message]) -> Prompt:
    """System prompts and tool results are left out."""
    last = last_user_message(messages)
    if other := next((part.type for part in last.parts if part.type not in TEXT_PARTS + FILE_PARTS), None):
        raise Refusal(400, f"4got cannot take a part of type `{other[:40]}`. Send text, or a file.")
    typed, excerpts = without_template(last.text)
    if len(typed) > MAX_MESSAGE_CHARACTERS:
        limit = f"the limit is {MAX_MESSAGE_CHARACTERS:,}"
        raise Refusal(400, f"The message has {len(typed):,} characters, and {limit}. Send it as a file.")
    # A client sends a chat's files again with each follow-up.
    parts = [part for each in messages if each.role == "user" for part in each.parts]
    uploads = [_upload(part.file or part) for part in parts if part.type in FILE_PARTS]
    if excerpts:
        text = "\n\n".join(f"# {name}\n\n{text}" for name, text in excerpts.items())
        uploads.append(Upload(file_name(f"{', '.join(excerpts)} (excerpts).md"), BytesIO(text.encode())))
    if len(uploads) > MAX_FILES:
        raise Refusal(413, f"The chat has more than {MAX_FILES} files. Start another with fewer.")
    if not (typed or any(part.type in FILE_PARTS for part in last.parts)):
        raise Refusal(400, "There is nothing to research. The last user message must hold a question.")
    question = question_in(typed)
    return Prompt(question, "" if question == typed else typed, uploads, _earlier(messages, last))


def question_in(message: str) -> str:
    """All of a short message. People put their question before or after what they paste into a long one."""
    if len(message) <= MAX_QUERY_LENGTH:
        return message
    lines = [line.strip() for line in CODE.sub("", message).splitlines() if line.strip()]
    if len(lines) == 1:
        lines = re.split(r"(?<=[.!?])\s+|(?<=[。？])", lines[0])
    ends = [line for line in (*lines[:-3:-1], *lines[:2]) if _is_prose(line)]
    if asked := next((line for line in ends if QUESTION_MARK.search(line)), None):
        return asked
    if told := next(
        (line for line in (*lines[:1], *lines[-1:]) if _is_prose(line) and _stands_apart(line, message)), None
    ):
        return told
    errors = [line for line in message.splitlines() if ERROR.search(line)]
    # Only its plain words, since a log's addresses and values may be secret.
    words = " ".join(filter(PLAIN_WORD.fullmatch, errors[-1].split())) if errors else ""
    return words[:QUESTION_CHARACTERS] or "Summarise this"


def _is_prose(line: str) -> bool:
    words = line.split()
    plain = [word for word in words if PLAIN_WORD.fullmatch(word)]
    return len(line) <= QUESTION_CHARACTERS and len(plain) >= 0.7 * len(words) > 0


def _stands_apart(line: str, message: str) -> bool:
    """From what was pasted, by a blank line, a fence or a colon."""
    before, _, after = message.partition(line)
    if before:
        return before.rstrip(" \r").endswith(("\n\n", "\n\r\n", "```\n"))
    return after.replace("\r", "").startswith(("\n\n", "\n```")) or (line.endswith(":") and "(" not in line)


def _upload(file: File) -> Upload:
    name = file_name(file.filename or "")
    if not file.file_data:
        raise Refusal(400, "4got keeps no files by `file_id` or `file_url`. Send the file as `file_data`.")
    try:
        content = b64decode("".join(file.file_data.rpartition(",")[2].split()), validate=True)
    except (binascii.Error, ValueError):
        raise Refusal(400, f"The `file_data` of {name} is not base64.") from None
    if len(content) > MAX_FILE_MEGABYTES * 1024 * 1024:
        raise Refusal(413, f"{name} is too large: a file can have {MAX_FILE_MEGABYTES} MB.")
    return Upload(name, BytesIO(content))


def _earlier(messages: list[Message], last: Message) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for message in messages:
        if message is last:
            break
        if message.role == "user":
            exchanges.append(Exchange(without_template(message.text)[0][:MAX_MESSAGE_CHARACTERS]))
        elif message.role == "assistant" and exchanges:
            answer = f"{exchanges[-1].answer}\n\n{message.text}".strip()
            exchanges[-1].answer = answer[:MAX_EARLIER_CHARACTERS]
    kept = [exchange for exchange in exchanges if exchange.question][-MAX_EARLIER:]
    return [Exchange(question_in(exchange.question), exchange.answer) for exchange in kept]
