"""Holding an engine to a real response of its upstream."""

import json

from fourgot_search.engines import Query, Response, built_in
from fourgot_search.parsing import read_results
from tests.harness import reference

ENGINES = built_in()
INDEX = {entry["file"]: entry for entry in json.loads(reference("data/captures/index.json").read_text())}


def capture(file, status=200):
    return Response(reference(f"data/captures/{file}").read_bytes(), status)


def parse(engine, response, query="anything"):
    return read_results(ENGINES[engine], Query(query), response)


def check_capture(engine, file):
    """Assert that the engine finds what the captures' index expects, and give its results."""
    expected = INDEX[file]["expected"]
    results = parse(engine, capture(file), INDEX[file]["query"] or "anything")
    first = [{"title": result.title, "url": result.url} for result in results[: len(expected["first"])]]
    assert first == expected["first"]
    assert len(results) == expected["organic"]
    return results
