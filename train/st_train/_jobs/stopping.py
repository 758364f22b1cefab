"""Ctrl-C and SIGTERM."""

import contextlib
import signal
import threading
import time
from collections.abc import Iterator

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def ignore_echoes() -> None:
    """For a handler. A launcher such as `timeout` may pass one request on twice, at once."""
    before = {number: signal.signal(number, signal.SIG_IGN) for number in STOP_SIGNALS}
    time.sleep(0.02)
    for number, handler in before.items():
        signal.signal(number, handler)


@contextlib.contextmanager
def stopping_in_order() -> Iterator[None]:
    """Meanwhile SIGTERM raises `KeyboardInterrupt` too, and after either a Ctrl-C ends the process."""

    def stop(*_: object) -> None:
        ignore_echoes()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGTERM, lambda *_: None)
        raise KeyboardInterrupt

    main = threading.current_thread() is threading.main_thread()
    heard = [number for number in STOP_SIGNALS if main and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, stop) for number in heard}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
