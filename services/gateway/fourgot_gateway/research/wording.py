"""A run's events and its answer, with their notices put into words in the request's language."""

from msgspec import json
from msgspec.structs import asdict, replace

from fourgot.messages.answers import Answer
from fourgot.messages.notices import Notice
from fourgot.messages.research import Eta, Event
from fourgot.research.markdown import escape, to_markdown
from fourgot_gateway.notices import word


def worded(answer: Answer) -> Answer:
    """With its `note`, and with its inserts in its text."""
    inserts = [(each.offset, escape(word(each.notice))) for each in answer.inserts]
    text = answer.text
    for offset, words in reversed(inserts):
        text = text[:offset] + words + text[offset:]

    def moved(position: int, *, is_end: bool) -> int:
        """An insert at either edge of a claim becomes a part of it."""
        return position + sum(len(words) for offset, words in inserts if offset < position + is_end)

    claims = [
        replace(claim, start=moved(claim.start, is_end=False), end=moved(claim.end, is_end=True))
        for claim in answer.claims
    ]
    note = " ".join(dict.fromkeys(map(word, answer.notices)))
    return replace(answer, text=text, claims=claims, note=note, inserts=[])


def worded_event(event: Event) -> Event:
    match event.name:
        case "message" | "error":
            data = word(json.decode(event.data, type=Notice))
        case "eta":
            eta = json.decode(event.data, type=Eta)
            data = json.encode({"seconds": eta.seconds, "job": word(eta.job)}).decode()
        case "answer":
            fields = asdict(worded(json.decode(event.data, type=Answer)))
            del fields["inserts"]
            data = json.encode(fields).decode()
        case "done":
            data = to_markdown(worded(json.decode(event.data, type=Answer)))
        case _:
            return event
    return replace(event, data=data)
