"""Progress on standard error: bars on a terminal, and elsewhere a line now and then."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.text import Text

from st_env._support import printable

# Starts a stage from its title, its size and how much an earlier command has done. Returns what advances it.
Meter = Callable[[str, int, int], Callable[[int], None]]
_LOG_SECONDS = 30


class _PlainConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:  # type: ignore[override]
        return super().render_str(printable(text), **options)


def console(stderr: bool) -> Console:
    """One that takes no text for markup, and passes none of its control characters on."""
    made = _PlainConsole(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not made.is_terminal:
        made.width = 120
    return made


@contextlib.contextmanager
def meter(shown: bool, notes_ends: bool = False) -> Iterator[Meter]:
    """With `notes_ends`, the end of each stage gets a line however short it was."""
    out, logged = console(stderr=True), time.monotonic()
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    is_drawn = shown and out.is_terminal
    bars = Progress(
        *columns, console=out, disable=not is_drawn, redirect_stdout=False, transient=not notes_ends
    )

    def start(title: str, total: int, done: int) -> Callable[[int], None]:
        task = bars.add_task(title, total=total, completed=done)
        if shown and done:
            out.print(f"{title}: {done:,} of {total:,} were done before.")

        def advance(count: int) -> None:
            nonlocal logged, done
            done += count
            bars.advance(task, count)
            is_due = (notes_ends and done == total) or time.monotonic() - logged > _LOG_SECONDS
            if shown and not is_drawn and is_due:
                out.print(f"{title}: {done:,} of {total:,}")
                logged = time.monotonic()

        return advance

    with bars if is_drawn else contextlib.nullcontext():
        yield start
