"""Forks once for each socket that arrives on standard input; the child answers one page on it."""

import gc
import logging
import os
import resource
import signal
import socket
import sys
import time
from contextlib import suppress

from msgspec import msgpack

from fourgot.messages.notices import notice
from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download, Moved, Page, Progress, Refused, Unreadable

MAX_MEMORY_BYTES = 512 * 1024**2
REPORT_SECONDS = 1
SAMPLE = b"<p>What a first <a href=/page>page</a> loads, it loads for all the others.<ul><li>Once</ul>"


def answer(connection: socket.socket) -> None:
    reported = time.monotonic()

    def send(message: Page | Moved | Refused | Progress) -> None:
        encoded = msgpack.encode(message)
        connection.sendall(len(encoded).to_bytes(4))
        connection.sendall(encoded)

    def report(done: int, total: int) -> None:
        nonlocal reported
        if time.monotonic() - reported >= REPORT_SECONDS:
            send(Progress(done, total))
            reported = time.monotonic()

    connection.sendall(os.getpid().to_bytes(4))
    try:
        send(extract(msgpack.decode(connection.makefile("rb").read(), type=Download), report))
    except Unreadable as error:
        send(Refused(error.notice))
    except MemoryError:
        send(Refused(notice("reading-takes-too-much-memory")))


def main() -> None:
    logging.disable()  # the parsers log URLs and text
    with suppress(ValueError):  # the limit is lower already, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
    extract(Download("https://example.org/", "text/html", None, SAMPLE))
    gc.freeze()  # collecting would make each child copy its parent's memory
    control = socket.socket(fileno=sys.stdin.fileno())
    while received := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=received[0]) as connection:
            if os.fork() == 0:
                try:
                    control.close()
                    answer(connection)
                finally:
                    os._exit(0)


if __name__ == "__main__":
    main()
