import asyncio
from subprocess import DEVNULL, PIPE, STDOUT
from tempfile import TemporaryDirectory

from fourgot.service.children import scrubbed_environment, tethered
from fourgot.service.logs import redact
from fourgot_research.tool import ToolError, tool
from fourgot_research.toolbox.context import ToolContext

SECONDS = 20
MAX_COMMAND_BYTES = 64 * 1024
MAX_OUTPUT_BYTES = 64 * 1024
# Once the command has ended, what it left in the background must not hold the pipe open.
SHELL = 'bash -c "$0"; echo "(exit status $?)"; kill -s KILL 0'


@tool(sends_out=True, stateful=True)
async def bash(context: ToolContext, command: str) -> str:
    """Run a shell command in an empty folder, for up to 20 seconds, and get its output."""
    if len(command.encode()) > MAX_COMMAND_BYTES or "\0" in command:
        raise ToolError(f"a command can have at most {MAX_COMMAND_BYTES // 1024} KB, and no NUL")
    seconds, output, problem = min(SECONDS, context.deadline.seconds_for_tools), b"", ""
    with TemporaryDirectory(prefix="4got-", ignore_cleanup_errors=True) as folder:
        options = {"cwd": folder, "env": scrubbed_environment(), "stdin": DEVNULL, "stderr": STDOUT}
        try:
            async with (
                asyncio.timeout(seconds),
                tethered("sh", "-c", SHELL, command, stdout=PIPE, **options) as shell,
            ):
                assert shell.stdout
                while len(output) <= MAX_OUTPUT_BYTES and (more := await shell.stdout.read(MAX_OUTPUT_BYTES)):
                    output += more
        except TimeoutError:
            problem = f"it was killed after {seconds:.0f} s"
    if len(output) > MAX_OUTPUT_BYTES:
        problem = f"it was killed after printing {MAX_OUTPUT_BYTES // 1024} KB"
    text = redact(output[:MAX_OUTPUT_BYTES].decode(errors="replace")).removesuffix("(exit status 0)\n")
    if problem:
        raise ToolError(f"{problem}\n{text}")
    if not text.strip():
        return "It printed nothing."
    await context.sources.add_text("tool-result", "Output of the agent's shell command", text)
    return text
