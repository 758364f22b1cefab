"""A process that answers over pipes, is timed, and cannot outlive the one that started it."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

START_SECONDS = 60.0  # The least that starting up may take, whatever the limit for a move.
SILENT_SECONDS = 60.0
_CLOSING_SECONDS = 2
_SIGNAL_SECONDS = 2  # A scheduler signals the processes of a job one by one, within this time.
_TICK = 0.02
_IS_WINDOWS, _NEW_PROCESS_GROUP = os.name == "nt", 0x200  # subprocess names that flag only on Windows.
# It leads the child's process group, and kills the group when its input closes. The system closes that
# however we end, so it works after SIGKILL, on a child stuck in C, and on the child's own children.
_GUARD = ("/bin/sh", "-c", "trap '' TERM; read line; kill -s KILL 0")


def start_limit(seconds: float | None) -> float | None:
    return seconds and max(seconds, START_SECONDS)


class Child:
    """Write to `requests` and read from `replies`. Once it is killed, those fail or come up empty."""

    def __init__(
        self, words: Sequence[str], folder: str | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        pipe, self._guard = subprocess.PIPE, None
        # In a group of its own it gets no Ctrl-C either: that is for its parent.
        group: dict[str, Any] = {"creationflags": _NEW_PROCESS_GROUP}
        if not _IS_WINDOWS:
            self._guard = subprocess.Popen(_GUARD, stdin=pipe, stdout=subprocess.DEVNULL, process_group=0)
            group = {"process_group": self._guard.pid}
        try:
            self._process = subprocess.Popen(words, stdin=pipe, stdout=pipe, cwd=folder, env=env, **group)
        except OSError:
            if self._guard:
                self._guard.communicate()
            raise
        assert self._process.stdin and self._process.stdout
        self.requests, self.replies = self._process.stdin, self._process.stdout
        self._owner, self._closed = os.getpid(), threading.Event()
        self._question: tuple[str, float | None, Callable[[], object]] | None = None
        self._overran: float | None = None
        self._watch = threading.Thread(target=self._watch_over, daemon=True)

    def send(self, message: Any) -> None:
        """To a `python_child`. If it has ended, that shows when its answer is read."""
        data = pickle.dumps(message)
        with contextlib.suppress(OSError, ValueError):  # Another thread may have closed the pipe.
            self.requests.write(data)
            self.requests.flush()

    def answer(self) -> Any:
        """From a `python_child`; None if it has ended."""
        try:
            return pickle.load(self.replies)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            return None

    @contextlib.contextmanager
    def timed(self, name: str, seconds: float | None, progress: Callable[[], object] = int) -> Iterator[None]:
        """Around a question and its answer: kill it if `progress()` stays the same for `seconds`."""
        if self._watch.ident is None:
            self._watch.start()
        self._question = (name, seconds, progress)
        try:
            yield
        except BaseException:
            self.kill()  # Its answer would go to the next question.
            raise
        finally:
            self._question = None

    def _watch_over(self) -> None:
        watched, step, ticks = None, None, 0  # Ticks and not the clock, so that a suspended job is not late.
        while not self._closed.wait(_TICK):
            if (question := self._question) is None:
                continue
            name, seconds, progress = question
            latest = progress()
            ticks = ticks + 1 if question is watched and latest == step else 0
            watched, step = question, latest
            if seconds is not None and ticks * _TICK >= seconds:
                self._overran = seconds
                self.kill()
            elif ticks and self._process.poll() is not None:
                self.kill()  # A child of its own may be holding the pipe open.
            elif seconds is None and ticks == round(SILENT_SECONDS / _TICK):
                print(f"{name} has not answered for a minute. --move-seconds sets a limit.", file=sys.stderr)

    def kill(self) -> None:
        if self._guard and self._guard.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(self._guard.pid, signal.SIGKILL)
        if _IS_WINDOWS and self._process.poll() is None:  # With its children, as node is of npx.
            with contextlib.suppress(OSError):
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True)
        self._process.kill()

    def close(self) -> None:
        """Close its input, give it a moment to end by itself, and then end it and its children."""
        if os.getpid() != self._owner or self._closed.is_set():  # A fork has no say over it.
            return
        self._closed.set()
        with contextlib.suppress(OSError, ValueError, subprocess.TimeoutExpired):
            self.requests.close()
            self._process.wait(_CLOSING_SECONDS)
        self.kill()
        self.replies.close()
        self._process.wait()
        if self._guard:
            self._guard.communicate()

    def ending(self) -> str:
        """Close it, and say why it gave no answer."""
        self.close()
        if self._overran is not None:
            return f"gave no answer within {self._overran:g} s"
        if (code := self._process.returncode) in (-signal.SIGTERM, 128 + signal.SIGTERM):
            time.sleep(_SIGNAL_SECONDS)  # If the whole job is being stopped, that is no fault of the child's.
        if code < 0:
            return f"was killed by signal {-code} ({signal.strsignal(-code)})"
        return f"ended with exit code {code}, without an answer"


def python_child(module: str, **environment: str) -> Child:
    """A fresh Python with one thread, in which a module's `serve(requests, replies)` runs.

    multiprocessing's would import the caller's script again, which breaks one without a `__main__` guard,
    and would outlive a parent that is killed.
    """
    script = [sys.executable, "-P", str(Path(__file__).with_name("launch.py"))]
    child = Child(script, env=os.environ | {"OMP_NUM_THREADS": "1"} | environment)
    child.send((module, [*map(os.fspath, sys.path)], sys.argv))
    return child
