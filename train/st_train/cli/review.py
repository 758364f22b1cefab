from pathlib import Path
from typing import Annotated

import typer

from st_env._support import printable

from .._review import Loss, PlayerReview, Review
from .._review import review as go_over
from ._common import JsonOption, output_kept_clean, print_json
from ._contest import WorkersOption, print_rows

_MISTAKES_SHOWN = 10


def _points(figure: Loss | PlayerReview) -> str:
    return f"{figure.loss:z.1f} ({figure.loss_interval.low:z.1f} to {figure.loss_interval.high:z.1f})"


def _show(result: Review) -> None:
    print(
        printable(
            f"Points lost in a game against the play of {result.judge}, with 95% intervals. A win is 100.\n"
        )
    )
    phases = next((each.by_phase for each in result.players.values()), {})
    rows = [["", "games", "in all", *phases]]
    for name, player in result.players.items():
        rows.append([name, f"{player.games:,}", _points(player), *map(_points, player.by_phase.values())])
    print_rows(rows)
    print(
        "\nThe largest mistakes:\n"
        if result.mistakes
        else "\nNo turn was clearly worse than the judge's own."
    )
    rows = [["file", "move", "player", "played", "better", "loss"]]
    for each in result.mistakes[:_MISTAKES_SHOWN]:
        where = each.file + f", game {each.game}" * (each.game > 1)
        rows.append(
            [
                where,
                str(each.move),
                each.player,
                *map(", ".join, (each.played, each.better)),
                f"{each.loss:.0f}",
            ]
        )
    if result.mistakes:
        print_rows(rows, left=5)


def review(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Records, or folders of them.")],
    judge: Annotated[str, typer.Option(metavar="AGENT", help="A network, or a built-in bot.")] = "ppo",
    workers: WorkersOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what each player loses in a game, in which phase, and the largest mistakes.

    Example: schotten review games
    """
    with output_kept_clean():
        result = go_over(paths, judge=judge, workers=workers, progress=True)
    print_json(result.to_dict()) if as_json else _show(result)
