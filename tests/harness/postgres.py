"""A real PostgreSQL server on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager

from tests.harness.support import eventually, free_port, program


@contextmanager
def postgres_server():
    """Gives a function that makes an empty database and returns its URL."""
    port, folder = str(free_port()), tempfile.mkdtemp(prefix="4got-postgres-")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    as_owner = {"cwd": folder, **quiet}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root
        shutil.chown(folder, "nobody")
        as_owner["user"] = "nobody"
    subprocess.run(
        [program("initdb"), "-N", "-A", "trust", "-U", "test", "-E", "UTF8", folder], check=True, **as_owner
    )
    where = ["-h", "127.0.0.1", "-p", port]
    server = subprocess.Popen([program("postgres"), "-D", folder, "-k", folder, "-F", *where], **as_owner)

    def new_database():
        name = f"test_{os.urandom(4).hex()}"
        subprocess.run([program("createdb"), *where, "-U", "test", name], check=True)
        return f"postgresql://test@127.0.0.1:{port}/{name}?sslmode=disable"

    try:
        eventually(lambda: subprocess.run([program("pg_isready"), *where], **quiet).returncode == 0)
        yield new_database
    finally:
        server.send_signal(signal.SIGQUIT)
        server.wait()
        shutil.rmtree(folder)
