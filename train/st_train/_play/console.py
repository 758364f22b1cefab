"""Lines to and from a terminal or a pipe."""

import contextlib
import io
import os
import re
import sys
import textwrap
from collections.abc import Iterator
from typing import Any

from st_agents import Analysis
from st_env.render import WIDTH, paint, text

MAX_LINE = 1000
_BAR = 30


class Console:
    """Writes to standard output, in colour if that is a terminal and `NO_COLOR` is not set."""

    def __init__(self) -> None:
        capable = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self.colour = capable and not os.environ.get("NO_COLOR")
        self.interactive = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()

    def show(self, lines: str = "") -> None:
        """Print lines as they are laid out."""
        lines = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", lines)
        encoding = sys.stdout.encoding or "utf-8"
        lines = lines.encode(encoding, "replace").decode(encoding)
        print(paint(lines) if self.colour else lines, flush=True)

    def say(self, words: str, lead: str = "") -> None:
        """Print a paragraph that hangs from `lead`."""
        indent = " " * (len(lead) or 2)
        self.show(textwrap.fill(words, WIDTH, initial_indent=lead, subsequent_indent=indent))

    def table(self, position: dict[str, Any], told: list[str] | None = None) -> None:
        """A position or view. What led to it goes just above its last line, to stay on a short screen."""
        *table, status = text(position).split("\n")
        self.show("\n".join(table))
        for sentence in told or []:
            if sentence != status:
                self.say(sentence)
        self.show(status)

    def ranking(self, name: str, analysis: Analysis, most: int) -> None:
        shown = list(analysis.moves.items())[:most]
        width = max(len(move) for move, _ in shown)
        self.say(f"How {name} ranks the moves:")
        for move, share in shown:
            self.show(f"  {move:<{width}} {share:6.1%} {'#' * round(share * _BAR)}".rstrip())
        if len(analysis.moves) > most:
            self.show(f"  and {len(analysis.moves) - most} more")
        if analysis.win is not None:
            self.show(f"Win estimate: {analysis.win:.0%}")

    def ask(self, prompt: str) -> str:
        """One line. Raises EOFError at the end of input."""
        if self.interactive:
            return input(prompt).strip()
        if sys.stdin is None:
            raise EOFError
        if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.errors != "replace":
            sys.stdin.reconfigure(errors="replace")
        print(prompt, end="", flush=True)
        line = rest = sys.stdin.readline(MAX_LINE)
        if not line:
            raise EOFError
        while rest and not rest.endswith("\n"):
            rest = sys.stdin.readline(MAX_LINE)
        line = line.strip().lstrip("\ufeff")
        if not sys.stdin.isatty():
            self.show(line[: WIDTH - len(prompt)])
        return line

    @contextlib.contextmanager
    def waiting(self, words: str) -> Iterator[None]:
        """A line that a terminal shows only while the block runs."""
        words = words[: WIDTH - 1]
        if self.interactive:
            print(words, end="\r", flush=True)
        try:
            yield
        finally:
            if self.interactive:
                print("\r" + " " * len(words), end="\r", flush=True)
