"""Forks once for each socket that arrives on standard input; the child answers one page on it."""

import gc
import logging
import os
import resource
import signal
import socket
import sys
from contextlib import suppress

from msgspec import msgpack

from fourgot_research.documents.formats import extract
from fourgot_research.documents.pages import Download, Moved, Page, Unreadable

MAX_MEMORY_BYTES = 512 * 1024**2


def answer(connection: socket.socket) -> None:
    connection.sendall(os.getpid().to_bytes(4))
    download = msgpack.decode(connection.makefile("rb").read(), type=Download)
    outcome: Page | Moved | str
    try:
        outcome = extract(download)
    except Unreadable as reason:
        outcome = str(reason)
    except MemoryError:
        outcome = "extracting its text takes too much memory"
    connection.sendall(msgpack.encode(outcome))


def main() -> None:
    logging.disable()  # the parsers log URLs and text
    with suppress(ValueError):  # the limit is lower already, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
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
