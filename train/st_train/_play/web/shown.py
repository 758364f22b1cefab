"""What the browser is told, as plain JSON data. Nothing else about a game leaves the server."""

import dataclasses
from typing import Any

from st_agents import Agent
from st_env import Game, Match, Outcome, Rules
from st_env._games import seat_of, unplayable
from st_env._rules import tactic_cards
from st_env.render import contrast, primer, read_scene, standing

from ..._judge import DEALS, review_game
from ..open_game import OpenGame
from ..records import Contest, frames, games_of, safe_viewer, seen_by
from ..saves import Seating

MOST_MISTAKES = 5  # Of each player, in a review.


def about(rules: Rules) -> dict[str, Any]:
    """What never changes in a game. The page works out the unseen cards from this and the table."""
    return {
        "name": str(rules),
        "siege": rules.game == "st2",
        "colours": rules.colours,
        "values": [rules.min_value, rules.max_value],
        "primer": primer(rules),
        "tactics": tactic_cards(rules),
        "glyphs": tactic_cards(rules, "glyph"),
    }


def _scene(game: Game, viewer: int | None, over: bool) -> dict[str, Any]:
    """The table as `viewer` sees it, and once the game is `over` the other hand too."""
    position = seen_by(game, viewer)
    scene = dataclasses.asdict(read_scene(position))
    if over and viewer is not None:
        scene["hands"] = [scene["hands"][0], game.position()["hands"][1 - viewer]]
    return scene


def _result(outcome: Outcome | None, person: int) -> str | None:
    return {None: "drawn", person: "won"}.get(outcome.winner, "lost") if outcome else None


def in_list(contest: Contest, seating: Seating | None) -> dict[str, Any]:
    """A saved game in a line. It names no card."""
    return {
        "rules": str(contest.rules),
        "opponent": seating and seating.wanted,
        "stand_in": seating and seating.first_opponent and seating.opponent,
        "seat": seating and seating.seat,
        "moves": sum(len(game._actions) for game in games_of(contest)),
        "finished": contest.outcome is not None,
        "result": seating and _result(contest.outcome, seating.seat),
        "standing": standing(contest, seating.seat if seating else None)
        if isinstance(contest, Match)
        else None,
    }


def in_match(contest: Contest, games: int, person: int | None) -> dict[str, Any]:
    """For a review: how each of the first games went for the person, and how their match stands."""
    results = [
        None if person is None else _result(game.outcome, seat_of(person, index))
        for index, game in enumerate(games_of(contest)[:games])
    ]
    line = standing(contest, person) if isinstance(contest, Match) else None
    return {"games": games, "results": results, "standing": line}


def in_play(open_game: OpenGame) -> dict[str, Any]:
    outcome = open_game.game.outcome
    return {
        "rules": about(open_game.rules),
        "opponent": open_game.opponent.name,
        "scene": _scene(open_game.game, open_game.seat, outcome is not None),
        "legal": open_game.legal_moves(),
        "log": [event._asdict() for event in open_game.log],
        "result": _result(outcome, open_game.seat),
        "match_result": open_game.standing
        and not open_game.has_next_game
        and _result(open_game.contest.outcome, open_game.person),
        "unplayable": unplayable(open_game.rules, open_game.game._states[0])
        if open_game.legal_moves()
        else {},
        "standing": open_game.standing,
        "can_undo": open_game.can_undo,
        "has_next_game": open_game.has_next_game,
        "earlier_games": open_game.index,
    }


def in_review(game: Game, judge: Agent, seat: int | None = None) -> dict[str, Any]:
    """Every step of a game, with `seat` at the bottom. Win estimates are those of the bottom player."""
    only = safe_viewer(game)
    only = only if only is None or seat is None else seat
    viewer = seat if only is None else only
    near = viewer or 0
    walked = frames(game, viewer)
    verdict = review_game(judge, [frame.game for frame in walked], only)
    steps = []
    for i, frame in enumerate(walked):
        win = verdict.wins.get(i)
        if win is not None and frame.game.player != near:
            win = 1 - win
        if frame.game.outcome:
            win = {None: 0.5, near: 1.0}.get(frame.game.outcome.winner, 0.0)
        scene = _scene(frame.game, viewer, only is None)
        move, mine = frame.move if only is None else frame.label, frame.mover == near
        told = {"told": frame.told, "claims": frame.claims}
        steps.append({"scene": scene, "move": move, "mine": mine, "win": win} | told)
    worst = sorted((turn for turn in verdict.turns if turn.is_mistake), key=lambda turn: -turn.loss)
    by_player = [[turn for turn in worst if turn.player == player][:MOST_MISTAKES] for player in range(2)]
    mistakes = [
        {"number": turn.start + 1, "played": turn.played, "better": turn.better, "loss": turn.loss}
        | {"changes": contrast(walked[turn.start].game, turn.played, turn.better, viewer)}
        for turn in worst
        if turn in by_player[turn.player]
    ]
    return {
        "rules": about(game.rules),
        "steps": steps,
        "mistakes": mistakes,
        "seated": viewer is not None,
        "judge": judge.name if hasattr(judge, "evaluate") else f"{DEALS} games played out by {judge.name}",
    }
