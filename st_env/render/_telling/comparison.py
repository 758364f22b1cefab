"""How the table differs after two moves from one position, in facts that the mover knew."""

from typing import Any

from ..._games import Game
from .._words import Voice, best_formation, ending


def contrast(
    game: Game, played: list[str], better: list[str], viewer: int | None
) -> list[tuple[str, str, str]]:
    """For each lane that the two turns leave differently: its name, and how it stands after each."""
    voice, before, games = Voice(game.rules, viewer), game.position()["lanes"], (game.copy(), game.copy())
    for each, moves in zip(games, (played, better), strict=True):
        for move in moves:
            each.play(move)

    def stands(after: Game, lane: int, now: dict[str, Any], sides: list[int]) -> str:
        if now["owner"] != before[lane]["owner"]:
            return f"{voice.does(now['owner'], 'claim')} it."
        if now["damaged"] != before[lane]["damaged"]:
            return "It is damaged."
        return " ".join(side(after, lane, now["sides"][p], p) for p in sides)

    def side(after: Game, lane: int, cards: list[str], p: int) -> str:
        if not cards:
            return "The side is empty." if p == game.player else "The other side is empty."
        if (best := best_formation(after, lane, p)) is None:
            return f"{' '.join(cards)} cannot be completed."
        if len(cards) == after._states["capacity"][0, lane]:
            return f"{' '.join(cards)} is a {best}."
        kept = after.copy()  # As if only the cards that stayed in the mover's hand were unseen.
        kept._states["seen"] = ~(after._states["hand"][:, p] & game._states["hand"][:, p])
        sure = best_formation(kept, lane, p) if p == game.player else None
        return f"{' '.join(cards)} can at best make a {best}{f'; from the hand, a {sure}' if sure else ''}."

    rows = []
    for lane, (a, b) in enumerate(zip(*(each.position()["lanes"] for each in games), strict=True)):
        if a != b:
            sides = [p for p in range(2) if a["sides"][p] != b["sides"][p]] or [0, 1]
            name = f"{voice.lane.capitalize()} {lane + 1}"
            rows.append((name, stands(games[0], lane, a, sides), stands(games[1], lane, b, sides)))
    if games[0].outcome != games[1].outcome:
        one, other = (ending(voice, each.outcome) if each.outcome else "It goes on." for each in games)
        rows.append(("The game", one, other))
    return rows
