import subprocess
import sys


def test_returning_memory_loads_nothing_else_of_4got():
    program = (
        "import sys, fourgot.memory; fourgot.memory.return_freed_memory();"
        "print(*sorted(name for name in sys.modules if name.startswith('fourgot')))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"fourgot", b"fourgot.memory"]
