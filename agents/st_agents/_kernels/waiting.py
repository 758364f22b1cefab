"""Python hears Ctrl-C only between calls, so a kernel that may take long runs in a thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np


def interruptibly(work: Callable[[np.ndarray], object], is_long: bool) -> None:
    """Call `work` with a flag, bool [1], that is raised once nobody waits for it any more."""
    abandoned = np.zeros(1, bool)
    done: Future[object] = Future()

    def run() -> None:
        try:
            done.set_result(work(abandoned))
        except Exception as error:
            done.set_exception(error)

    try:
        threading.Thread(target=run, daemon=True).start() if is_long else run()
        done.result()
    finally:
        abandoned[0] = True
