"""The rules in a game that are not published ones, and so what a finding rests on."""

from typing import NamedTuple

import st_env
from st_env import Rules
from st_env._core import layout as L
from st_env._rules import TACTICS

_BLOCKED = {"pass": "passes", "discard": "discards a card and draws", "wins": "wins at once"}
MARKS = {
    "impl": "not in the published text that we have; two independent implementations agree on it",
    "summary": "from one second-hand summary of the rule book, which errs elsewhere",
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
        rank = "beats any other" if rules.colour_runs_lead else "is an ordinary"
        found.append(Reading("house", f"On a colour or run face, a colour run {rank} colour or run."))
    forced = "must retreat" if rules.retreat else "passes"
    if rules.retreat and rules.max_retreats is not None:
        found.append(Reading("house", "Forced retreats count towards max_retreats.", "retreats"))
        forced += ", or passes once he has no retreat left"
    found += [
        Reading("house", f"A Defender without room {_BLOCKED[rules.blocked_defender]}.", "blocked1"),
        Reading("house", f"An Attacker without room {forced}.", "blocked0"),
        Reading("house", "If the Attacker draws the last card, the Defender still has one turn."),
        Reading("house", "After four passes in a row the Defender wins.", "ended_by_passes"),
    ]
    if rules.tactics:
        found.append(Reading("house", "How tactic cards meet the last turn and a player without room."))
    actions = [name for name in rules.tactics if TACTICS[name].kind == L.ACTION]
    if guessed := [name for name in actions if TACTICS[name].guessed or name == "recruit"]:
        found.append(Reading("house", f"Guessed from the name alone: {', '.join(guessed)}."))
    if known := [name for name in actions if name not in guessed]:
        found.append(Reading("summary", f"The effects of {', '.join(known)}; their details are ours."))
    return found


def _stones(rules: Rules) -> list[Reading]:
    found = [
        Reading("house", "A player who cannot place a card passes, and may still claim.", "passes"),
        Reading("house", "After four passes in a row, more stones wins.", "ended_by_passes"),
    ]
    if rules.award_at_once:
        found.append(Reading("house", "A stone is awarded as soon as both its sides are complete."))
    if rules.desert_awarded:
        found.append(Reading("house", "A troop taken with desert goes to the hand, in place of the draw."))
    if rules.preset == "st1-2004" and not (rules.lead_limit and rules.early_claims):
        found.append(Reading("house", "The 2004 edition has no proofs and no limit on the lead."))
    return found


def readings(rules: Rules) -> list[Reading]:
    found = _siege(rules) if rules.game == "st2" else _stones(rules)
    if rules.second_hand_size is not None:
        found.append(Reading("house", "The second player has a hand of another size."))
    return [*found, Reading("house", "Nobody draws after a pass.", "passes")]
