"""The rules in a game that are not published ones, and so what a finding rests on."""

from typing import NamedTuple

import st_env
from st_env import Rules
from st_env._core import layout as L
from st_env._rules import TACTICS

_BLOCKED = {"pass": "passes", "discard": "discards a card and draws", "wins": "wins at once"}
MARKS = {
    "impl": "not in the published text that we have; two independent implementations agree on it",
    "later": "from later editions as they are commonly described",
    "house": "our sources are silent, and this is our reading; it is not official",
}


class Reading(NamedTuple):
    mark: str
    rule: str
    measure: str | None = None  # The mechanism that says how often it comes into play.


def _siege(rules: Rules) -> list[Reading]:
    found = []
    if set(rules.wall) & set(st_env.rules("st2").wall) - {"2 any/4 low"}:
        found.append(Reading("impl", "The faces of the tiles other than the gate, and the gate's place."))
    if any(face in tile for tile in rules.wall for face in ("colour", "run")):
        found.append(Reading("house", "On a colour or run face, a colour run is an ordinary colour or run."))
    forced = "must retreat" if rules.retreat else "passes"
    found += [
        Reading("house", f"A Defender without room {_BLOCKED[rules.blocked_defender]}.", "blocked1"),
        Reading("house", f"An Attacker without room {forced}.", "blocked0"),
        Reading("house", "If the Attacker draws the last card, the Defender still has one turn."),
        Reading("house", "After four passes in a row the Defender wins.", "ended_by_passes"),
    ]
    if rules.tactics:
        found.append(Reading("house", "How tactic cards meet the last turn and a player without room."))
    if actions := [name for name in rules.tactics if TACTICS[name].kind == L.ACTION]:
        actions.sort(key=lambda name: TACTICS[name].guessed)
        guessed = ", ".join(name for name in actions if TACTICS[name].guessed)
        guess = f" Those of {guessed} are guesses from the name alone." if guessed else ""
        found.append(Reading("house", f"The effects of {', '.join(actions)}.{guess}"))
    return found


def _stones(rules: Rules) -> list[Reading]:
    found = [
        Reading("house", "A player who cannot place a card passes, and may still claim.", "passes"),
        Reading("house", "After four passes in a row, more stones wins.", "ended_by_passes"),
    ]
    if rules.claim_timing == "turn_start":
        found.append(Reading("later", "The expert timing: stones are claimed only as a turn begins."))
    if rules.tactics:
        found.append(Reading("later", "Passing with tactic cards in hand, and the action cards' effects."))
    if rules.award_at_once:
        found.append(Reading("house", "A stone is awarded as soon as both its sides are complete."))
    if rules.desert_awarded:
        found.append(Reading("house", "A troop taken with desert goes to the hand, in place of the draw."))
    if rules.preset == "st1-2004" and not (rules.lead_limit and rules.early_claims):
        found.append(Reading("house", "The 2004 edition has no proofs and no limit on the lead."))
    return found


def readings(rules: Rules) -> list[Reading]:
    found = _siege(rules) if rules.game == "st2" else _stones(rules)
    return [*found, Reading("house", "Nobody draws after a pass.", "passes")]
