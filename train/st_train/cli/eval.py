from pathlib import Path
from typing import Annotated, Any

import typer

from st_env._support import going_on_with, printable

from .._contests import Evaluation, evaluate, versions_of_contest
from .._stats import Sprt
from ._common import (
    JsonOption,
    MoveSecondsOption,
    OnFaultOption,
    RulesOption,
    SeedOption,
    SetOption,
    chosen_rules,
)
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
    seat_names,
)


def _show(result: Evaluation) -> None:
    (a, b), seats = result.agents, seat_names(result.rules)
    unit = "games" if result.rounds is None else f"matches of {result.rounds} games"
    role = "as" if result.rounds is None else "starting as"
    print(printable(f"{a} against {b} in {result.rules}: {result.games:,} {unit}, with 95% intervals"))
    judged = result.without_luck
    rows = [["", "as played", "without luck"]] if judged else []

    def add(label: str, played: str, without_luck: str = "") -> None:
        rows.append([label, played, *([without_luck] if judged else [])])

    if a == b:  # Its score against itself says nothing.
        for seat, name in enumerate(seats):
            figures = [(each.player0_score, each.player0_interval) for each in (result, judged) if each]
            turned = [(1 - score, (1 - high, 1 - low)) for score, (low, high) in figures]
            add(f"{role} {name}", *(percent(*each) for each in (turned if seat else figures)))
    else:
        add(a, *(percent(each.score, each.interval) for each in (result, judged) if each))
        for name, score, interval in zip(seats, result.score_by_seat, result.interval_by_seat, strict=True):
            add(f"  {role} {name}", percent(score, interval))
        of_seat = (percent(each.player0_score, each.player0_interval) for each in (result, judged) if each)
        add(f"either {role} {seats[0]}", *of_seat)
    print_rows(rows)
    if result.seconds_per_move:
        times = dict(zip(result.agents, map(duration, result.seconds_per_move), strict=True))
        print(printable(f"A move takes {', and '.join(f'{name} {time}' for name, time in times.items())}."))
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
    out: OutOption = None,
    judge_seconds: JudgeOption = None,
    save_games: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each game's record there, for schotten replay.")
    ] = None,
    move_seconds: MoveSecondsOption = None,
    on_fault: OnFaultOption = "stop",
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "cpu",
    concurrency: ConcurrencyOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Play A against B, each deal twice with the seats swapped.

    An agent is random, greedy, odds, ismcts[:N], ppo, a run or a checkpoint (any network with +search),
    my_net.py:Net@runs/a, my_bot.py:Bot or 'cmd:node bot.js'. AGENT~0.3 is a weaker one.

    Example: schotten eval ppo odds --rules st2 --games 2000
    """
    with going_on_with(versions_of_contest(out)):
        chosen, test = chosen_rules(rules, changes), None
    if sprt or bounds or error_rate is not None:
        rate = Sprt.alpha if error_rate is None else error_rate
        test = Sprt(*(bounds or (Sprt.low, Sprt.high)), rate, rate)

    options: dict[str, Any] = dict(
        match=match, rounds=rounds, sprt=test, save_games=save_games, workers=workers, scheduler=scheduler
    )
    options |= dict(move_seconds=move_seconds, on_fault=on_fault, device=device)
    options |= dict(out=out, judge_seconds=judge_seconds, concurrency=concurrency)
    report(evaluate, _show, as_json, save_games or out, a, b, chosen, games, seed, **options)
