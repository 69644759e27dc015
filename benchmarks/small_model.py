"""Research with a real local model, with and without tool support. See docs/citations.md.

python -m benchmarks.small_model MODEL.gguf TOOLS.jinja [--server llama-server]
"""

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import msgspec

from fourgot.messages.answers import Answer
from tests.harness import Instance, Web, eventually, free_port
from tests.harness.sse import research

# The facts are invented, so a right answer can only have been read.
PAGES = {
    "Orlen Observatory": "The Orlen Observatory stands on a ridge above the town of Keld. Its main mirror "
    "is 4.6 metres wide. Visitors are admitted on Sundays.",
    "Tessaly Canal": "The Tessaly Canal joins Lake Imber to the sea. The canal is 87 kilometres long. "
    "Barges carry timber and salt along it.",
    "Brannock Library": "The Brannock Library keeps the region's old maps. It was founded by Marta Quill, "
    "a surveyor. The reading room seats forty people.",
}
QUESTIONS = [  # the question, a word of its answer, and the page that says so
    ("How long is the Tessaly Canal?", "87", "Tessaly Canal"),
    ("Who founded the Brannock Library?", "Quill", "Brannock Library"),
    ("How wide is the main mirror of the Orlen Observatory?", "4.6", "Orlen Observatory"),
]


@contextmanager
def model_server(command: list[str]) -> Iterator[tuple[str, bool]]:
    """The server's URL, and whether it says that its chat template supports tools."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = ["--host", "127.0.0.1", "--port", str(port), "-c", "8192", "-np", "1", "--jinja"]
    process = subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def properties() -> dict | None:
        if process.poll() is not None:
            sys.exit(f"The model server stopped. To see why, run: {' '.join([*command, *options])}")
        with suppress(OSError), urlopen(f"{url}/props", timeout=5) as response:
            return json.load(response)
        return None

    try:
        yield url, eventually(properties, 300)["chat_template_caps"]["supports_tools"]
    finally:
        process.kill()
        process.wait()


def configuration(web: Web, model_url: str) -> str:
    results = []
    for number, (title, text) in enumerate(PAGES.items()):
        html = f"<html><title>{title}</title><nav>Home</nav><article><p>{text}</p></article></html>"
        results.append({"url": web.serve(f"/page/{number}", html), "title": title})
    return f"""
        fetch {{ allow "{web.address}"; }}
        engine "pages" {{
            type "json"
            url "{web.serve("/search", {"results": results})}?q={{query}}"
            results "results"; link "url"; title "title"; snippet "title"
        }}
        ai-research {{
            provider "custom"
            model "local"
            base-url "{model_url}/v1"
            max-runtime-seconds 600
        }}"""


def ask(instance: Instance, question: str, word: str, page: str) -> bool:
    started = time.monotonic()
    events = research(instance, question)
    passed = events[-1].name == "done"
    if passed:
        answer = msgspec.json.decode(next(e.data for e in events if e.name == "answer"), type=Answer)
        titles = {source.number: source.title for source in answer.sources}
        stating = [claim for claim in answer.claims if word in answer.text[claim.start : claim.end]]
        cited = {titles[each.source] for claim in stating for each in claim.citations if each.passage}
        # Quoted passages would cite the right page too, with no help from the model.
        passed = cited == {page} and "quoted" not in answer.note
    print(f"\n{'ok' if passed else 'FAILED'}, {time.monotonic() - started:.0f} s: {question}")
    print("  model:", repr("".join(event.data for event in events if event.name == "delta")))
    print(f"  {events[-1].name}:", repr(events[-1].data.partition("\n\n## Sources")[0]), flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description="Research with a real local model, with and without tools.")
    parser.add_argument("model", type=Path, help="a GGUF file whose own chat template has no tools")
    parser.add_argument("template", type=Path, help="a Jinja chat template for it that has tools")
    parser.add_argument("--server", default="llama-server", help="llama.cpp's server program")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--temperature", default="0", help="llama.cpp's own default is 0.8")
    parser.add_argument("--rounds", type=int, default=1, help="how often to ask each question")
    given = parser.parse_args()
    for path in (given.model, given.template, Path(shutil.which(given.server) or given.server)):
        if not path.is_file():
            parser.error(f"{path} was not found")

    cases, failures = QUESTIONS * given.rounds, 0
    for wants_tools in (False, True):
        command = [given.server, "-m", str(given.model), "-t", given.threads, "--temp", given.temperature]
        command += ["--chat-template-file", str(given.template)] if wants_tools else []
        with model_server(command) as (url, has_tools), Web() as web:
            print(f"\n{'With' if wants_tools else 'Without'} tool support", flush=True)
            if has_tools != wants_tools:
                sys.exit(f"The server reports supports_tools={has_tools} for this chat template.")
            with Instance(configuration(web, url)) as instance:
                failures += sum(not ask(instance, *case) for case in cases)
    print(f"\n{2 * len(cases) - failures} of {2 * len(cases)} runs cited the right source")
    return failures


if __name__ == "__main__":
    sys.exit(main())
