from pathlib import Path
from typing import Annotated, Any

import typer

from st_env._support import printable

from .._puzzles import PuzzleScore
from .._puzzles import puzzles as ask
from ._common import JsonOption, MoveSecondsOption, OnFaultOption
from ._contest import ConcurrencyOption, SchedulerOption, WorkersOption, percent, print_rows, report


def _show(result: PuzzleScore) -> None:
    found, source = percent(result.score, result.interval), result.protocol or "the set"
    print(printable(f"{result.agent} in {result.rules} finds the forced win in {found}"))
    print(f"of {result.positions} positions of {source}, with a 95% interval.\n")
    print_rows(
        [("turns to win", "found"), *((turns, f"{share:.1%}") for turns, share in result.by_turns.items())]
    )


def puzzles(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="The agent to ask.")],
    rules: Annotated[str, typer.Option(help="st1 or st2.")] = "st1",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep its moves there. The same command goes on from it."),
    ] = None,
    move_seconds: MoveSecondsOption = None,
    on_fault: OnFaultOption = "stop",
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    concurrency: ConcurrencyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score an agent on 600 fixed positions in which some moves force a win.

    Example: schotten puzzles ppo --rules st2
    """
    options: dict[str, Any] = dict(out=out, move_seconds=move_seconds, on_fault=on_fault)
    options |= dict(workers=workers, scheduler=scheduler, concurrency=concurrency)
    report(ask, _show, as_json, out, agent, rules, **options)
