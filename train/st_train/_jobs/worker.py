"""A process of the pool. It reads jobs from its standard input, and ends when that closes."""

import contextlib
import os
import pickle
import queue
import sys
import threading
from typing import Any, BinaryIO


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[Any]") -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        if agents := sys.modules.get("st_train._jobs.agents"):
            with contextlib.suppress(Exception):
                agents.dismiss_bots()
        os._exit(0)  # The parent is gone, however it went: leave, even in the middle of a job.


def main() -> None:
    # The pipes become private, so that a bot which prints or reads cannot disturb them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    sys.path[:] = inbox.get()
    from st_train._jobs.call import execute  # This file runs as a script.

    function = b""
    while True:
        changed, job = inbox.get()
        function = changed or function
        pickle.dump(execute(function, job), replies)
        replies.flush()


if __name__ == "__main__":
    main()
