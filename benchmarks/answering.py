"""A keyless answer from four real pages that arrive at once: python -m benchmarks.answering [OTHER_4GOT]

Name the `4got` command of another install, such as the last release, to time both in turn.
"""

import gzip
import json
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from itertools import islice
from statistics import median

import psutil
from aiohttp.web import Request, Response, json_response

from benchmarks.measures import DATA
from tests.harness import Instance, Web
from tests.harness.processes import FOURGOT
from tests.harness.sse import research
from tests.harness.upstreams import json_engine

WARM_QUESTIONS = 20
IDLE_QUESTIONS = 5
READING_SECONDS = 4  # between a search and the question that follows it
HINT_SECONDS = 20  # the gateway tells the agent of a search at most this often
ENDS_WHEN_IDLE = (".inference.runtime", "_research.documents", "_models.inference", "_research.extraction")


def serve_questions(web: Web) -> tuple[list[str], str]:
    """The everyday questions, and settings under which each finds its own four pages."""
    rows = map(json.loads, (DATA / "everyday/questions.jsonl").read_bytes().splitlines())
    pages = {row["question"]: row["pages"] for row in rows if "first" not in row}
    for name in {name for names in pages.values() for name in names}:
        (path,) = [*DATA.glob(f"everyday/pages/{name}.html.gz"), *DATA.glob(f"articles/{name}*.html.gz")]
        web.serve(f"/{name}", gzip.decompress(path.read_bytes()))

    async def search(request: Request) -> Response:
        asked = set(request.query["q"].lower().split())
        closest = max(pages, key=lambda question: len(asked & set(question.lower().split())))
        return json_response({"results": [{"url": f"{web.url}/{e}", "title": e} for e in pages[closest]]})

    engine = json_engine("pages", web.handle("/engine", search))
    return list(pages), f'{engine}fetch {{ allow "{web.address}"; }}\nlocal-models {{ enabled true; }}'


def processes(instance: Instance) -> list[psutil.Process]:
    return psutil.Process(instance.process.pid).children(recursive=True)


def become_idle(instance: Instance) -> None:
    """Five idle minutes end the models' process and the extractors' server. This does so at once."""
    for process in processes(instance):
        with suppress(psutil.Error):
            if "".join(process.cmdline()[-1:]).endswith(ENDS_WHEN_IDLE):
                process.kill()
    time.sleep(1)


def answer_seconds(instance: Instance, question: str) -> float:
    started = time.perf_counter()
    if (ended := research(instance, question)[-1]).name != "done":
        raise RuntimeError(f"{question}: {ended.data}")
    return time.perf_counter() - started


def main(*others: str) -> None:
    seconds: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with Web() as web, ExitStack() as stack:
        questions, config = serve_questions(web)
        instances = {name: stack.enter_context(Instance(config, command=name)) for name in (FOURGOT, *others)}
        unasked = iter(questions)

        def ask_each(kind: str, question: str, *, is_idle: bool = False, searches: bool = False) -> None:
            for name, instance in instances.items():
                if is_idle:
                    become_idle(instance)
                if searches:
                    instance.request("/search", {"q": question})
                    time.sleep(READING_SECONDS)
                seconds[kind][name].append(answer_seconds(instance, question))

        ask_each("the very first", next(unasked))
        for question in islice(unasked, WARM_QUESTIONS):
            ask_each("with the models loaded", question)
        for question in islice(unasked, IDLE_QUESTIONS):
            ask_each("after idling", question, is_idle=True)
            time.sleep(HINT_SECONDS)
            ask_each("after idling and a search", question, is_idle=True, searches=True)

    print(f"Median seconds from the question to `done`: {', '.join(instances)}")
    for kind, by_name in seconds.items():
        ours, *theirs = map(median, by_name.values())
        print(f"{kind:28} {ours:5.2f}", *(f"{each:5.2f} (x {ours / each:.2f})" for each in theirs))


if __name__ == "__main__":
    main(*sys.argv[1:])
