"""A real nginx on loopback."""

import socket
import subprocess
from contextlib import contextmanager

from tests.harness.support import eventually, program

SETTINGS = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; {locations} }}
}}
"""


@contextmanager
def nginx(folder, port, locations):
    (folder / "nginx.conf").write_text(SETTINGS.format(port=port, locations=locations))
    with serving([program("nginx"), "-e", "stderr", "-p", folder, "-c", "nginx.conf"], port):
        yield


@contextmanager
def serving(command, port, **options):
    process = subprocess.Popen(command, **options)
    try:
        eventually(lambda: _listens(port), 90)
        yield
    finally:
        process.kill()
        process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
