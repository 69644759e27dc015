"""`4got serve --watch`: has its parent reload when a file in the data folder changes."""

import os
import signal

from watchfiles import DefaultFilter, watch

from fourgot.config.load import data_folder

if __name__ == "__main__":
    data, supervisor = data_folder(), os.getppid()
    for _ in watch(data, watch_filter=DefaultFilter(ignore_dirs=[".git"], ignore_paths=[data / "state"])):
        os.kill(supervisor, signal.SIGHUP)
