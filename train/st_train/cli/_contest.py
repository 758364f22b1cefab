"""What the commands of contests share: options, tables, and reporting an early end."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from st_env import FileError, Rules, SchottenError
from st_env._support import printable

from .._contests import CONTEST_FILE, Interrupted, Unfinished, deferring_files, write_new
from ._common import INTERRUPTED, output_kept_clean, print_json

WorkersOption = Annotated[
    int | None, typer.Option("--workers", help="Processes. Default: every core, if the work is worth it.")
]
SchedulerOption = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
OutOption = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="DIR", help="Keep the games and results there. The same command goes on from it."
    ),
]
ConcurrencyOption = Annotated[
    int | None,
    typer.Option("--concurrency", metavar="N", help="N moves at a time, for a bot that waits on a service."),
]
JudgeOption = Annotated[
    float | None,
    typer.Option(
        "--judge-seconds",
        metavar="S",
        help="Judge each game so long, for a score with less luck in it. Default: only for slow agents.",
    ),
]
DeviceOption = Annotated[
    str,
    typer.Option("--device", help="Where networks work: cpu, cuda, or auto for a GPU where there is one."),
]


def seat_names(rules: Rules) -> tuple[str, str]:
    return ("Attacker", "Defender") if rules.game == "st2" else ("player 0", "player 1")


def percent(score: float, interval: Sequence[float], sign: str = "") -> str:
    low, high = (100 * end for end in interval)
    digits = f"{sign}.{1 + (high - low < 0.3) + (high - low < 0.03)}"  # Enough to tell the ends apart.
    return f"{score:{digits}%} ({low:{digits}f} to {high:{digits}f})"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{float(f'{1e3 * seconds:.2g}'):g} ms"


def print_rows(rows: Sequence[Sequence[str]], left: int = 1) -> None:
    """Aligned columns, the first `left` of them to the left. No line is wrapped and no name is cut."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row)]
        print(printable("  ".join(cells).rstrip()))


def _saved(record: dict[str, Any] | None, folder: Path) -> str | None:
    with contextlib.suppress(FileError):
        return None if record is None else str(write_new(folder / "failed-game.json", record))
    return None


def report[R](
    measure: Callable[..., R],
    show: Callable[[R], None],
    as_json: bool,
    folder: Path | None,
    /,
    *given: Any,
    **named: Any,
) -> None:
    """Call `measure`. Print its results, or as many as there are, then write them, and say what failed."""
    results: Any
    ending: Unfinished | Interrupted | None = None
    try:
        with output_kept_clean(), deferring_files() as writers:
            results = measure(*given, **named, progress=True)
    except (Unfinished, Interrupted) as error:
        results, ending = error.results, error
    failures = [
        {**each._asdict(), "traceback": each.traceback, "file": _saved(each.record, folder or Path())}
        for each in (ending.failures if isinstance(ending, Unfinished) else ())
    ]
    if as_json and (results or failures):
        known = results.to_dict() if results else {"games": 0}
        print_json(known | {"finished": ending is None} | ({"failures": failures} if failures else {}))
    elif results:
        show(results)
        for name, count in results.faults.items():
            print(
                printable(f"{name} forfeited {count:,} for a fault; without --on-fault the first is shown.")
            )
        if ending:
            print("Stopped early: these are the results so far.")
    sys.stdout.flush()
    try:
        for write in writers:
            write()
    except FileError as error:
        if ending is None:
            raise
        print(printable(f"error: {error}"), file=sys.stderr)
    else:
        if ending and (out := named.get("out")) and (out / CONTEST_FILE).exists():
            print(
                printable(f"The games so far are in {out}: the same command goes on from there."),
                file=sys.stderr,
            )
    if isinstance(ending, Interrupted):
        raise typer.Exit(INTERRUPTED)
    if ending:
        lines = [
            f"{each['message']}"
            + (f". The record of that game is in {each['file']}" if each["file"] else "")
            + f"\n{each['traceback']}".rstrip()
            for each in failures
        ]
        if not any(each["message"] == str(ending) for each in failures):
            lines.insert(0, str(ending))
        raise SchottenError("\n".join(lines))
