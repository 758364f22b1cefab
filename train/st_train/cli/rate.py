from typing import Annotated, Any

import typer

from .._contests import Placing
from .._contests import rate as place
from ._common import JsonOption, MoveSecondsOption, OnFaultOption, printable
from ._contest import DeviceOption, SchedulerOption, WorkersOption, percent, print_rows, report


def _show(result: Placing) -> None:
    elo, (low, high) = round(result.elo), map(round, result.interval)
    source = f"on {result.protocol}" if result.protocol else "from only a part of the ladder's games"
    print(printable(f"{result.agent} in {result.rules}: {elo} Elo ({low} to {high}) {source}"))
    print(
        f"{result.games:,} games, 95% intervals, odds at 0; {1e3 * result.seconds_per_move:.2g} ms a move.\n"
    )
    rows = [
        (name, str(round(result.anchors[name])), percent(score, result.intervals[name]))
        for name, score in result.scores.items()
    ]
    print_rows([("against", "Elo", "score"), *rows])


def rate(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="The agent to rate.")],
    rules: Annotated[str, typer.Option(help="st1 or st2.")] = "st1",
    games: Annotated[
        int | None, typer.Option(help="Against each rung. Default: all 4,000, or 100 for a search.")
    ] = None,
    move_seconds: MoveSecondsOption = None,
    on_fault: OnFaultOption = "stop",
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Give an agent its Elo on a fixed ladder, to compare with any other that was rated on it.

    Example: schotten rate runs/a --rules st2
    """
    options: dict[str, Any] = dict(
        move_seconds=move_seconds, on_fault=on_fault, device=device, workers=workers, scheduler=scheduler
    )
    report(place, _show, as_json, None, agent, rules, games=games, **options)
