"""Output for a person at a terminal."""

import math
from time import monotonic

import msgspec
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.live import Live
from rich.markdown import Markdown
from rich.padding import Padding
from rich.segment import Segment
from rich.spinner import Spinner
from rich.text import Text

from fourgot.messages.answers import Answer
from fourgot.research.formulas import sub_formulas
from fourgot.research.markdown import cited_sources
from fourgot.search.listing import Results, clean, one_line
from fourgot_cli.remote.run import Run

MAX_WIDTH = 100
STEPS_SHOWN = 6
DRAFT_LINES = 10


def show_results(found: Results) -> None:
    console = Console()
    width = min(console.width, MAX_WIDTH)
    for text in found.summaries:
        console.print(
            Text(one_line(text), "bold" if text in found.answers else ""), "", sep="\n", width=width
        )
    for number, result in enumerate(found.results, 1):
        _show_link(console, f"{number:>2}.", result.title, result.url)
        details = filter(None, [(result.published_date or "")[:10], ", ".join(result.engines)])
        lines = [Text(one_line(result.content)), Text(one_line(" · ".join(details)), "dim")]
        console.print(Padding(Group(*filter(None, lines)), (0, 0, 1, 4), expand=False), width=width)


def show_answer(run: Run) -> None:
    console, answer = Console(), msgspec.convert(run.answer, Answer)
    cited = cited_sources(answer)
    # Rendered as Markdown, the source list would have its links broken across lines.
    text = run.markdown.rpartition("## Sources")[0] if cited else run.markdown
    if answer.model:  # as code, a formula keeps its backslashes and stars
        text = sub_formulas(lambda formula: f"`{one_line(formula['tex'])}`", text)
    console.print(_Cleaned(Markdown(clean(text), hyperlinks=False)), width=min(console.width, MAX_WIDTH))
    if answer.sources:
        console.print()
    for source in cited:
        _show_link(console, f"[{source.number}]", source.title, source.url)
    if others := len(answer.sources) - len(cited):
        console.print(Text(f"{others}{' more' * bool(cited)} read, but not cited", "dim"))


def _show_link(console: Console, label: str, title: str, url: str) -> None:
    heading = Text.assemble((f"{label} ", "dim"), (one_line(title), "bold"))
    console.print(heading, width=min(console.width, MAX_WIDTH))
    if url:  # left for the terminal to wrap, so that it can be clicked and copied whole
        console.print(Text.assemble("    ", (one_line(url), "cyan")), soft_wrap=True)


def live_progress(run: Run) -> Live:
    """Follows `run` on standard error, and is wiped when its block ends."""
    return Live(_Progress(run), console=Console(stderr=True), transient=True, refresh_per_second=10)


class _Cleaned:
    """Markdown can spell a control character as an entity, or with a percent sign in a link."""

    def __init__(self, inner: RenderableType) -> None:
        self._inner = inner

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for segment in console.render(self._inner, options):
            yield Segment(clean(segment.text), segment.style)


class _Progress:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._spinner = Spinner("dots", style="cyan")

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        run = self._run
        if run.plan:
            yield Text("Ctrl-C stops and keeps what there is. It goes on if you close the terminal.", "dim")
            for part in run.plan.steps:
                mark = {"waiting": "○", "done": "✓"}.get(part.state, "◐")
                state = f"  {part.state}, {part.pages} read" if part.pages else f"  {part.state}"
                yield Text.assemble((f"{mark} ", "cyan"), one_line(part.question), (state, "dim"))
        for step in run.steps[-STEPS_SHOWN:]:
            yield Text(one_line(step), "dim", no_wrap=True, overflow="ellipsis")
        if run.draft:
            yield from Text(clean(run.draft)).wrap(console, min(options.max_width, MAX_WIDTH))[-DRAFT_LINES:]
        seconds = math.ceil(run.due - monotonic())
        countdown = f" about {seconds} s" if seconds > 0 else ""
        self._spinner.text = Text.assemble(one_line(run.job), (countdown, "dim"))
        yield self._spinner
