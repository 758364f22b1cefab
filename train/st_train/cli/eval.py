from pathlib import Path
from typing import Annotated, Any

import typer

from .._contests import Evaluation, evaluate
from .._stats import Sprt
from ._common import (
    JsonOption,
    MoveSecondsOption,
    OnFaultOption,
    RulesOption,
    SeedOption,
    SetOption,
    chosen_rules,
    printable,
)
from ._contest import DeviceOption, SchedulerOption, WorkersOption, percent, print_rows, report, seat_names


def _show(result: Evaluation) -> None:
    (a, b), seats = result.agents, seat_names(result.rules)
    unit = "games" if result.rounds is None else f"matches of {result.rounds} games"
    role = "as" if result.rounds is None else "starting as"
    print(printable(f"{a} against {b} in {result.rules}: {result.games:,} {unit}, with 95% intervals"))
    rows = [(a, percent(result.score, result.interval))]
    for seat, score, interval in zip(seats, result.score_by_seat, result.interval_by_seat, strict=True):
        rows.append((f"  {role} {seat}", percent(score, interval)))
    rows.append((f"either {role} {seats[0]}", percent(result.player0_score, result.player0_interval)))
    print_rows(rows)
    if test := result.sprt:
        answers = {
            "high": f"{a} scores more than {test.low:.1%} (error rate {100 * test.alpha:g}%)",
            "low": f"{a} scores less than {test.high:.1%} (error rate {100 * test.beta:g}%)",
            None: "not settled within these games",
        }
        print(
            printable(
                f"Sequential test of {test.low:.1%} against {test.high:.1%}: {answers[result.verdict]}."
            )
        )


def eval(
    a: Annotated[str, typer.Argument(metavar="A", help="The agent whose score is reported.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Its opponent.")],
    rules: RulesOption = None,
    changes: SetOption = None,
    games: Annotated[
        int | None, typer.Option(help="Default: 2,000; with --sprt it is the limit, by default 100,000.")
    ] = None,
    match: Annotated[bool, typer.Option("--match", help="Play whole matches; --games counts them.")] = False,
    rounds: Annotated[int | None, typer.Option(help="Games in an ST1 match. Default: 2.")] = None,
    sprt: Annotated[
        bool, typer.Option("--sprt", help="Stop as soon as it is settled whether A is the stronger.")
    ] = False,
    bounds: Annotated[
        tuple[float, float] | None,
        typer.Option(
            "--sprt-bounds", metavar="LOW HIGH", help="The scores to tell apart. Default: 0.5 0.55."
        ),
    ] = None,
    error_rate: Annotated[
        float | None, typer.Option("--sprt-error", help="The rate of each wrong verdict. Default: 0.05.")
    ] = None,
    save_games: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each game's record there, for schotten replay.")
    ] = None,
    move_seconds: MoveSecondsOption = None,
    on_fault: OnFaultOption = "stop",
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "cpu",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Play A against B, each deal twice with the seats swapped.

    An agent is random, greedy, odds, ismcts[:N], ppo, a run or a checkpoint (any network with +search),
    my_net.py:Net@runs/a, my_bot.py:Bot or 'cmd:node bot.js'. AGENT~0.3 is a weaker one.

    Example: schotten eval ppo odds --rules st2 --games 2000
    """
    chosen, test = chosen_rules(rules, changes), None
    if sprt or bounds or error_rate is not None:
        rate = Sprt.alpha if error_rate is None else error_rate
        test = Sprt(*(bounds or (Sprt.low, Sprt.high)), rate, rate)

    options: dict[str, Any] = dict(
        match=match, rounds=rounds, sprt=test, save_games=save_games, workers=workers, scheduler=scheduler
    )
    options |= dict(move_seconds=move_seconds, on_fault=on_fault, device=device)
    report(evaluate, _show, as_json, save_games, a, b, chosen, games, seed, **options)
