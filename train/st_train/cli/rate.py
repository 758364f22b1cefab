from typing import Annotated, Any

import typer

from st_env._support import printable

from .._contests import Placing
from .._contests import rate as place
from .._stats import Rating
from ._common import JsonOption, MoveSecondsOption, OnFaultOption
from ._contest import (
    ConcurrencyOption,
    DeviceOption,
    JudgeOption,
    OutOption,
    SchedulerOption,
    WorkersOption,
    duration,
    percent,
    print_rows,
    report,
)


def _elo(rating: Rating) -> str:
    return f"{round(rating.elo)} Elo ({round(rating.interval.low)} to {round(rating.interval.high)})"


def _show(result: Placing) -> None:
    source = f"on {result.protocol}" if result.protocol else "from other games than a protocol's"
    print(
        printable(f"{result.agent} in {result.rules}: {_elo(Rating(result.elo, result.interval))} {source}")
    )
    if result.as_played and result.without_luck:
        print(f"As played it is {_elo(result.as_played)}, and without luck {_elo(result.without_luck)}.")
    print(f"{result.games:,} games, 95% intervals, odds at 0; {duration(result.seconds_per_move)} a move.\n")
    rows = [
        (name, str(round(result.anchors[name])), percent(score, result.intervals[name]))
        for name, score in result.scores.items()
    ]
    print_rows([("against", "Elo", "score"), *rows])


def rate(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="The agent to rate.")],
    rules: Annotated[str, typer.Option(help="st1 or st2.")] = "st1",
    games: Annotated[
        int | None,
        typer.Option(
            help="Against each rung. Default: all 4,000, or 100 for a search. With --adaptive, in all: 48."
        ),
    ] = None,
    adaptive: Annotated[
        bool, typer.Option("--adaptive", help="For a slow agent: few games, near its level, each one judged.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Above 0, play other deals than the published ones.")] = 0,
    out: OutOption = None,
    judge_seconds: JudgeOption = None,
    move_seconds: MoveSecondsOption = None,
    on_fault: OnFaultOption = "stop",
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "cpu",
    concurrency: ConcurrencyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give an agent its Elo on a fixed ladder, to compare with any other that was rated on it.

    Example: schotten rate runs/a --rules st2
    """
    options: dict[str, Any] = dict(
        move_seconds=move_seconds, on_fault=on_fault, device=device, workers=workers, scheduler=scheduler
    )
    options |= dict(
        adaptive=adaptive, seed=seed, out=out, judge_seconds=judge_seconds, concurrency=concurrency
    )
    report(place, _show, as_json, out, agent, rules, games=games, **options)
