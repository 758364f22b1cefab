import contextlib
import secrets
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import st_env
from st_agents._load import as_stored, parse
from st_env import SchottenError
from st_env._support import brief, printable, read_json, require, word

from .._jobs import limited
from .._play import DEFAULT_ADVISER, DEFAULT_AGENT, is_built_in
from ._common import (
    JsonOption,
    MoveSecondsOption,
    RulesOption,
    SetOption,
    agrees_with,
    chosen_rules,
    output_kept_clean,
    print_json,
)

if TYPE_CHECKING:
    from .._play import OpenGame, Saves, Seating, Terminal

_SEATS = {"0": 0, "first": 0, "attacker": 0, "1": 1, "second": 1, "defender": 1}


def seat_number(seat: str | None) -> int | None:
    if seat is not None and word(seat) not in _SEATS:
        raise SchottenError(f"--seat is 0, first or attacker, or 1, second or defender; not {brief(seat)}")
    return None if seat is None else _SEATS[word(seat)]


def play(
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT",
            help="Your opponent; with --web, repeatable. Default: that of --resume, or ppo.",
        ),
    ] = None,
    rules: RulesOption = None,
    changes: SetOption = None,
    seat: Annotated[
        str | None, typer.Option(help="0, first or attacker (the default); 1, second or defender.")
    ] = None,
    match: Annotated[bool, typer.Option("--match", help="Play a match, changing seats each game.")] = False,
    rounds: Annotated[int | None, typer.Option(help="Play an ST1 match of this many games.")] = None,
    hints: Annotated[
        str | None,
        typer.Option(metavar="AGENT", help="Who gives hints. Default: ppo+search:1000."),
    ] = None,
    resume: Annotated[Path | None, typer.Option(metavar="RECORD.json", help="Go on from a record.")] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the record here. Default: a new file in games/.")
    ] = None,
    web: Annotated[bool, typer.Option("--web", help="Play in a browser.")] = False,
    host: Annotated[str | None, typer.Option(help="With --web: the address. Default: 127.0.0.1.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="With --web. Default: 8642, or any free port.")
    ] = None,
    move_seconds: MoveSecondsOption = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Fixes the deal. Default: a new one.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Play against an agent, in the terminal or in a browser.

    Example: schotten play --against ppo --rules st2 --seat defender
    """
    from .._jobs import own_agent
    from .._play import Contest, OpenGame, Saves, Seating, Terminal, digest, from_record, latest_copy, warm_up

    if web:
        require("web", "the table in a browser", "fastapi", "uvicorn")
        if save:
            raise SchottenError("--save is for the terminal: each game in the browser gets a file in games/")
    elif host is not None or port is not None or len(against or ()) > 1:
        raise SchottenError("--host, --port and a second --against go with --web")
    for typed in filter(None, [*(against or ()), hints]):
        parse(typed)  # It refuses an ambiguous name. From here on, ours mean our agents.
    person, match = seat_number(seat), match or rounds is not None
    contest: Contest
    saves = Saves(save)
    if resume:
        contest = from_record(read_json(resume))
        if web:
            saves, copy = Saves(origin=digest(contest.record())), latest_copy(resume, contest)
            if copy and not (latest := from_record(read_json(copy))).outcome:
                contest, resume, saves.path = latest, copy, copy
                saves.adopt(copy)
        if not agrees_with(contest.rules, rules, changes):
            raise SchottenError(f"{resume} is a record of {contest.rules}, and goes on under those rules")
        if match and (not isinstance(contest, st_env.Match) or rounds not in (None, contest.rounds)):
            raise SchottenError(
                f"{resume} is not such a match: with --resume, leave out --match and --rounds"
            )
        if contest.outcome:
            raise SchottenError(f"{resume} is already finished: see it with schotten replay")
        try:
            seating = (Seating.beside if against and person is not None else Seating.read)(resume, contest)
        except SchottenError as error:
            raise SchottenError(f"{error}. To go on without it, give --against and --seat") from None
        if person is None:
            person = seating.seat if seating else contest.player
        against = against or [_earlier_opponent(resume, seating)]
    else:
        chosen = chosen_rules(rules, changes)
        contest = st_env.Match(chosen, seed, rounds=rounds) if match else st_env.Game(chosen, seed)
    if save and save.exists():
        if not (resume and save.samefile(resume)):
            raise SchottenError(f"{save} already exists: choose another name, or go on from it with --resume")
        saves.adopt(save)
    opponents = [each.strip() for each in against] if against else [DEFAULT_AGENT]
    adviser = DEFAULT_ADVISER if hints is None else hints.strip()

    if sys.stderr.isatty():
        print("Getting ready. The very first start compiles the games, which takes longer.", file=sys.stderr)
    with output_kept_clean():
        opponent = own_agent(
            limited(as_stored(opponents[0]), move_seconds),
            contest.rules,
            secrets.randbits(32) if seed is None else seed,
        )
        if hints is not None:
            own_agent(limited(as_stored(adviser), move_seconds), contest.rules)
        warm_up(opponents[0], contest.rules)
        open_game = OpenGame(contest, person or 0, opponent)
    if web:
        _serve(
            open_game, saves if resume else None, opponents, adviser, seed, host, port, move_seconds, as_json
        )
        return
    with output_kept_clean() if as_json else contextlib.nullcontext():
        table = Terminal(open_game, adviser, saves, resume, move_seconds)
        try:
            table.run()
        finally:
            _say_goodbye(table, opponent.name, hints)
    if as_json:
        winner, reason = open_game.contest.outcome or (None, None)
        record = table.kept_at and str(table.kept_at)
        finished = reason is not None
        print_json(
            {
                "finished": finished,
                "winner": winner,
                "reason": reason,
                "seat": open_game.person,
                "record": record,
            }
        )


def _earlier_opponent(path: Path, seating: "Seating | None") -> str:
    if seating and not is_built_in(seating.wanted):
        raise SchottenError(
            f"{path} was played against {seating.wanted}, and a saved game never loads files or code by "
            f"itself: add --against {shlex.quote(seating.wanted)}, or name another opponent"
        )
    return seating.wanted if seating else DEFAULT_AGENT


def _serve(
    first: "OpenGame",
    resumed: "Saves | None",
    opponents: list[str],
    adviser: str,
    seed: int | None,
    host: str | None,
    port: int | None,
    move_seconds: float | None,
    as_json: bool,
) -> None:
    from .._play.web import Lobby, listen, serve

    listener, url = listen(host, port)
    with listener:
        with output_kept_clean():
            lobby = Lobby(first, opponents, adviser, seed, move_seconds=move_seconds)
            lobby.warm_up()
            url += f"#table={lobby.add(first, resumed).id}" if resumed else ""
        if as_json:
            print_json({"url": url})
        else:
            if resumed:
                print(printable(f"You go on against {first.opponent.name}; --against names another."))
            print(f"The table is at {url}\nCtrl-C closes it. Games are kept in games/.")
        sys.stdout.flush()
        with output_kept_clean():
            serve(lobby, listener, host)


def _say_goodbye(table: "Terminal", against: str, hints: str | None) -> None:
    console, path = table.console, table.kept_at
    if path is None:
        return
    if table.open_game.contest.outcome and table.is_kept:
        console.show(f"See it again with:\n  {shlex.join(['schotten', 'replay', str(path)])}")
        return
    if not table.is_kept:
        unanswered = table.open_game.opponent_to_move
        console.say(f"The record stops {'before your last move' if unanswered else 'at the last save'}.")
    command = ["schotten", "play", "--resume", str(path), "--against", against]
    console.show(f"Go on with:\n  {shlex.join(command + (['--hints', hints] if hints else []))}")
