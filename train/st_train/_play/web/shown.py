"""What the browser is told, as plain JSON data. Nothing else about a game leaves the server."""

import dataclasses
from typing import Any

from st_agents import Agent
from st_env import Game, Rules
from st_env._rules import tactic_cards
from st_env.render import read_scene

from ..primer import primer
from ..records import frames, safe_viewer, seen_by
from ..review import DEALS, review
from ..sitting import Sitting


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


def in_play(sitting: Sitting) -> dict[str, Any]:
    outcome = sitting.game.outcome
    return {
        "rules": about(sitting.rules),
        "opponent": sitting.opponent.name,
        "scene": _scene(sitting.game, sitting.seat, outcome is not None),
        "legal": sitting.legal_moves(),
        "log": [event._asdict() for event in sitting.log],
        "result": outcome and {None: "drawn", sitting.seat: "won"}.get(outcome.winner, "lost"),
        "standing": sitting.standing,
        "can_undo": sitting.can_undo,
        "has_next_game": sitting.has_next_game,
    }


def in_review(game: Game, judge: Agent, seat: int | None = None) -> dict[str, Any]:
    """Every step of a game, with `seat` at the bottom. Win estimates are those of the bottom player."""
    only = safe_viewer(game)
    viewer = seat if only is None else only
    near = viewer or 0
    walked = frames(game, viewer)
    verdict = review(judge, walked, only)
    steps = []
    for i, frame in enumerate(walked):
        win = verdict.wins.get(i)
        if win is not None and frame.game.player != near:
            win = 1 - win
        if frame.game.outcome:
            win = {None: 0.5, near: 1.0}.get(frame.game.outcome.winner, 0.0)
        scene = _scene(frame.game, viewer, only is None)
        move, mine = frame.move if only is None else frame.label, frame.mover == near
        steps.append({"scene": scene, "move": move, "mine": mine, "told": frame.told, "win": win})
    return {
        "rules": about(game.rules),
        "steps": steps,
        "mistakes": [mistake._asdict() for mistake in verdict.mistakes],
        "judge": f"{DEALS} games played out by {judge.name}" if verdict.played_out else judge.name,
    }
