from typing import Annotated, Any

import typer

from st_env._support import going_on_with, printable

from .._contests import DEFAULT_GAMES, PLOT_FILE, Tournament, versions_of_contest
from .._contests import tournament as play_tournament
from .._stats import Rating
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
    OutOption,
    SchedulerOption,
    WorkersOption,
    print_rows,
    report,
    seat_names,
)


def _elo(rating: Rating) -> str:
    return f"{round(rating.elo)} +/- {rating.interval.high - rating.elo:<3.0f}"


def _show(result: Tournament) -> None:
    names, zero = list(result.ratings), result.anchor or "the mean"
    print(printable(f"{result.rules}: {result.games:,} games. Elo with 95% intervals; {zero} is 0.\n"))
    rows = [["", "agent", "Elo", *(f"as {seat}" for seat in seat_names(result.rules) if result.seat_ratings)]]
    for rank, name in enumerate(names, 1):
        rows.append([str(rank), name, *map(_elo, (result.ratings[name], *result.seat_ratings.get(name, ())))])
    print_rows(rows, left=2)
    print("\nScore of each row against each column, in %:\n")
    rows = [["", "", *(str(rank) for rank in range(1, len(names) + 1))]]
    for rank, (name, scores) in enumerate(result.cross_table.items(), 1):
        rows.append([str(rank), name, *(f"{100 * scores[b]:.1f}" if b in scores else "-" for b in names)])
    print_rows(rows, left=2)
    if len(names) > 2:
        print("\nSignificant cycles:" if result.cycles else "\nNo significant cycles.")
    for ring in result.cycles:
        print(printable("  " + " beats ".join((*ring, ring[0]))))


def tournament(
    agents: Annotated[
        list[str],
        typer.Argument(metavar="A B C...", help="The agents. A run's snapshots folder enters each snapshot."),
    ],
    rules: RulesOption = None,
    changes: SetOption = None,
    games: Annotated[int, typer.Option(help="Games in each pairing.")] = DEFAULT_GAMES,
    search_games: Annotated[
        int | None, typer.Option(help="Games in a pairing with ismcts or +search. Default: --games.")
    ] = None,
    anchor: Annotated[
        str | None, typer.Option(metavar="AGENT", help="Rate this agent 0. Default: the mean is 0.")
    ] = None,
    self_play: Annotated[bool, typer.Option("--self-play", help="Each agent also plays itself.")] = False,
    out: OutOption = None,
    move_seconds: MoveSecondsOption = None,
    on_fault: OnFaultOption = "stop",
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "cpu",
    concurrency: ConcurrencyOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Play a round robin on paired deals, and rate the agents.

    Example: schotten tournament random greedy odds ppo my_bot.py:Bot --rules st2 --out ladder
    """
    with going_on_with(versions_of_contest(out)):
        chosen = chosen_rules(rules, changes)
    options: dict[str, Any] = dict(
        search_games=search_games, anchor=anchor, out=out, workers=workers, scheduler=scheduler
    )
    options |= dict(move_seconds=move_seconds, on_fault=on_fault, device=device)
    options |= dict(self_play=self_play, concurrency=concurrency)
    report(
        play_tournament,
        _show,
        as_json,
        out,
        agents,
        chosen,
        games,
        seed,
        **options,
    )
    if out and not as_json:
        missing = "" if (out / PLOT_FILE).exists() else " A plot needs matplotlib, from the 'train' extra."
        print(printable(f"The results{' and their plot' * (not missing)} are in {out}.{missing}"))
