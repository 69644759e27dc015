"""A search's results in the JSON of SearXNG, which existing clients read."""

import re
from typing import Any

from fourgot.messages.notices import Notice
from fourgot.messages.search import EngineOutcome, Hit, InstantAnswer, SearchUpdate
from fourgot_gateway.notices import word
from fourgot_gateway.search.formatting import clock

REASONS: dict[EngineOutcome, str] = {
    "blocked": "access denied",
    "rate-limited": "too many requests",
    "timeout": "timeout",
    "unparsable": "parsing error",
    "unrelated": "unrelated results",
    "error": "HTTP error",
    "paced": "paced",
    "suspended": "Suspended",
}
TEMPLATES = {"images": "images.html", "videos": "videos.html", "science": "paper.html"}
PRIORITIES = {"pin": "high", "raise": "high", "lower": "low"}
# What urlparse gives, several times faster, and without raising.
URL_PARTS = re.compile(r"([^:]*):/*([^/?#]*)((?:[^?#]*/)?[^;?#]*);?([^?#]*)\??([^#]*)#?(.*)", re.DOTALL)


def response(query: str, update: SearchUpdate) -> dict[str, Any]:
    return {
        "query": query,
        "results": [_result(hit) for hit in update.hits],
        "answers": [_answer(answer) for answer in update.answers if not answer.panel],
        "corrections": update.corrections,
        "infoboxes": [_infobox(answer) for answer in update.answers if answer.panel],
        "suggestions": update.related,
        "unresponsive_engines": [
            [report.engine, _reason(report.outcome, report.detail)]
            for report in update.reports
            if report.outcome in REASONS
        ],
    }


def _result(hit: Hit) -> dict[str, Any]:
    found = hit.result
    result = {
        "url": found.url,
        "title": found.title,
        "content": found.snippet,
        "engine": hit.engines[0],
        "engines": hit.engines,
        "positions": hit.positions,
        "score": hit.score,
        "category": hit.category,
        "template": TEMPLATES.get(hit.category, "default.html"),
        "publishedDate": found.published or None,
        "img_src": found.image,
        "thumbnail": found.thumbnail,
        "priority": PRIORITIES.get(hit.rule or "", ""),
        "parsed_url": URL_PARTS.findall(found.url)[0],
    }
    if hit.category == "images":
        result |= {
            "img_src": found.image or found.thumbnail,
            "thumbnail_src": found.thumbnail or found.image,
            "resolution": f"{found.width}x{found.height}" if found.width else "",
            "img_format": "",
            "source": found.source,
        }
    if hit.category != "general":
        extras = {
            "source": found.source,
            "author": ", ".join(found.authors),
            "authors": found.authors,
            "iframe_src": found.embed,
            "length": clock(found.duration),
            "pdf_url": found.pdf,
            "doi": found.doi,
        }
        result |= {name: value for name, value in extras.items() if value}
    return result


def _answer(answer: InstantAnswer) -> str:
    # Not SearXNG's objects: clients print those as they are.
    return f"{answer.title}: {answer.text}" if answer.title else answer.text


def _infobox(answer: InstantAnswer) -> dict[str, Any]:
    return {
        "infobox": answer.title,
        "id": answer.url,
        "content": answer.text,
        "img_src": answer.image,
        "urls": [{"title": answer.oracle.title(), "url": answer.url}] if answer.url else [],
        "attributes": [{"label": label, "value": value} for label, value in answer.facts],
        "engine": answer.oracle,
    }


def _reason(outcome: EngineOutcome, detail: Notice | None) -> str:
    return f"Suspended: {word(detail)}" if outcome == "suspended" and detail else REASONS[outcome]
