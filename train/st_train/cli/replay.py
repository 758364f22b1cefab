from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from st_env import Game, Match, SchottenError
from st_env._support import read_json, whole_number, word, write_atomically

from ._common import JsonOption, keeping_the_earlier, print_json
from .play import seat_number

if TYPE_CHECKING:
    from .._play import Console

_STEP_KEYS = "Enter: next, b: back, a number: that move, q: quit"


class _Step(NamedTuple):
    game: int
    number: int
    heading: str
    move: str | None
    told: list[str]
    position: dict[str, Any]


def replay(
    file: Annotated[Path, typer.Argument(metavar="RECORD.json", help="The record of a game or a match.")],
    step: Annotated[bool, typer.Option("--step", help=f"Step through it. {_STEP_KEYS}.")] = False,
    move: Annotated[
        int | None, typer.Option(help="Stop at the table after this move; 0 is the deal.")
    ] = None,
    game: Annotated[int | None, typer.Option(help="In a match: only this game, from 1.")] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE.gif", help="Write an animation.")] = None,
    seconds: Annotated[float, typer.Option(help="How long the GIF shows each move.")] = 1.2,
    seat: Annotated[str | None, typer.Option(help="Show only what this seat, 0 or 1, could see.")] = None,
    reveal: Annotated[
        bool, typer.Option("--reveal", help="Show both hands although the game is unfinished.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check a recorded game or match, and show it.

    Example: schotten replay games/st1-1.json --gif game.gif
    """
    from st_env.render import standing

    from .._play import Console, from_record, games_of, numbered_game

    if step and as_json:
        raise SchottenError("--step shows the table, so it does not go with --json")
    if reveal and seat is not None:
        raise SchottenError("--reveal shows both hands, so it does not go with --seat")
    if gif and gif.suffix.lower() != ".gif":
        raise SchottenError(f"--gif needs a name that ends in .gif, not {gif}")
    if not 0.02 <= seconds <= 60:
        raise SchottenError(f"--seconds must be from 0.02 to 60, not {seconds}")
    viewer = seat_number(seat)
    contest = from_record(read_json(file))
    games = dict(enumerate(games_of(contest), 1)) if game is None else {game: numbered_game(contest, game)}
    if move is not None:
        if len(games) > 1:
            raise SchottenError("in a match, --move needs a --game too")
        whole_number(move, "--move", 0, *(len(each.record()["moves"]) for each in games.values()))
    steps = []
    if gif or not as_json:
        for number, each in games.items():
            title = f"Game {number}, move" if isinstance(contest, Match) else "Move"
            steps += _steps(each, number, title, viewer, reveal)
    shown = steps if move is None else steps[: move + 1]
    if gif:
        from .._play import gif as animate

        pictures = [(each.position, f"{each.heading}. {' '.join(each.told)}") for each in shown]
        with keeping_the_earlier(gif):
            write_atomically(gif, animate(pictures, seconds))
    if as_json:
        summary = _summary(contest) | {"rules": contest.rules.to_dict()}
        print_json(summary | ({"gif": str(gif)} if gif else {}))
        return
    console = Console()
    if step:
        _step_through(console, steps, move or 0)
    elif not gif:
        _tell(console, shown)
    if isinstance(contest, Match):
        console.say(standing(contest))
    if not reveal and seat is None and not all(each.outcome for each in games.values()):
        console.say("The game is unfinished, so the other hand stays hidden; --reveal shows it.")
    if gif:
        console.say(f"Wrote {len(shown)} frames to {gif}.")


def _summary(contest: Game | Match) -> dict[str, Any]:
    winner, reason = contest.outcome or (None, None)
    summary = {"winner": winner, "reason": reason, "finished": reason is not None}
    if isinstance(contest, Match):
        return summary | {"points": list(contest.points), "games": [_summary(x) for x in contest.games]}
    return summary | {"moves": len(contest.record()["moves"])}


def _steps(game: Game, number: int, title: str, seat: int | None, reveal: bool) -> list[_Step]:
    from .._play import frames, safe_viewer, seen_by

    viewer = seat if reveal or seat is not None else safe_viewer(game)
    walked = frames(game, viewer)
    return [
        _Step(number, i, f"{title} {i} of {len(walked) - 1}", x.label, x.told, seen_by(x.game, viewer))
        for i, x in enumerate(walked)
    ]


def _tell(console: "Console", steps: list[_Step]) -> None:
    """Every move in words, and the last table of each game."""
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if step.move:
            console.say(" ".join(step.told), f"{step.number:>3}. {step.move:<14}")
        if following is None or following.game != step.game:
            console.show(f"\n{step.heading}")
            console.table(step.position)
            if following:
                console.show()


def _step_through(console: "Console", steps: list[_Step], at: int) -> None:
    try:
        while at < len(steps):
            step = steps[at]
            console.show(f"\n{step.heading}")
            console.table(step.position, step.told)
            places = {"": at + 1, "n": at + 1, "b": max(0, at - 1), "q": len(steps), "quit": len(steps)}
            places |= {str(each.number): i for i, each in enumerate(steps) if each.game == step.game}
            while (answer := word(console.ask(f"({_STEP_KEYS}) "))) not in places:
                console.say("That is no key, and no move of this game.", "! ")
            at = places[answer]
    except (KeyboardInterrupt, EOFError):
        console.show()
