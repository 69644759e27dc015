"""A mail (.eml): its headers, its text, and each attachment that can be read."""

import email
import email.policy
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from email.message import EmailMessage

from msgspec.structs import replace

from fourgot.documents import Block, Cause, Document, Heading, Inline, Paragraph, Place
from fourgot.documents.inline import plain
from fourgot.documents.parsing import from_text
from fourgot_research.documents.formats.html import all_blocks, decode
from fourgot_research.documents.pages import Unreadable

HEADERS = ("From", "To", "Cc", "Date")
MAX_ATTACHMENTS = 50

ReadAttachment = Callable[[str, str, str | None, bytes], Document]  # from its name, type, charset and bytes


def read_mail(body: bytes, read_attachment: ReadAttachment) -> Document:
    # Spaces at the ends of lines would hide where the headers end, and where a line was only wrapped.
    lines = (line.rstrip() + b"\n" for line in body.removeprefix(BOM_UTF8).lstrip().splitlines())
    message = email.message_from_bytes(b"".join(lines), policy=email.policy.default)
    blocks = list(_own_blocks(message))
    attachments = list(_attachments(message))
    causes: list[Cause] = ["length"] if len(attachments) > MAX_ATTACHMENTS else []
    for number, part in enumerate(attachments[:MAX_ATTACHMENTS], 1):
        inner = part.get_content() if part.get_content_type() == "message/rfc822" else part
        name = plain(str(part.get_filename() or inner["Subject"] or number)).text
        blocks.append(Heading(Inline(name), 1, place=Place(attachment=name)))
        try:
            attached = read_attachment(
                name, part.get_content_type(), part.get_content_charset(), _bytes(part)
            )
        except Unreadable:
            if part.get_content_maintype() != "image":  # most pictures have no text to miss
                causes.append("unreadable-part")
            continue
        if attached.cut:
            causes.append(attached.cut_by)
        for block in attached.blocks:
            place = block.place or Place()
            blocks.append(replace(block, place=replace(place, attachment=place.attachment or name)))
    sent = getattr(message["Date"], "datetime", None)
    published = sent.date().isoformat() if sent else None
    document = Document(str(message["Subject"] or ""), tuple(blocks), published=published)
    return replace(document, cut=True, cut_by=causes[0]) if causes else document


def _own_blocks(message: EmailMessage) -> Iterator[Block]:
    if message["Subject"]:
        yield Heading(plain(message["Subject"]), 1)
    if lines := [plain(f"{name}: {message[name]}").text for name in HEADERS if message[name]]:
        yield Paragraph(Inline("\n".join(lines)))
    if isinstance(part := message.get_body(("html", "plain")), EmailMessage):  # only HTML has real tables
        text = decode(_bytes(part), part.get_content_charset() or "utf-8")
        yield from all_blocks(text) if part.get_content_subtype() == "html" else from_text(text).blocks


def _attachments(message: EmailMessage) -> Iterator[EmailMessage]:
    """At any depth, but not a signature or the pictures that decorate the text."""
    text = message.get_body(("html", "plain"))
    parts = [message]
    while parts:
        part = parts.pop(0)
        kind = part.get_content_type()
        if kind.startswith("multipart/"):
            parts[:0] = [each for each in part.iter_parts() if isinstance(each, EmailMessage)]
        elif part is not text and not kind.endswith("-signature"):
            is_decoration = kind.startswith("image/") and part["Content-ID"] and not part.is_attachment()
            if (part.get_filename() or kind == "message/rfc822") and not is_decoration:
                yield part


def _bytes(part: EmailMessage) -> bytes:
    content = part.get_content().as_bytes() if part.is_multipart() else part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
