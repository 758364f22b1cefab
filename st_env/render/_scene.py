"""What a drawing of a position or view shows, in words and card names, before any layout."""

from dataclasses import dataclass
from typing import Any

from .._core import layout as L
from .._core import loops
from .._games import Outcome, PositionReader, describe
from .._rules import TACTICS, Rules, codebook
from ._words import Voice, counted, ending

HIDDEN_MAIN, HIDDEN_TACTIC = "??", "T?"


@dataclass(frozen=True)
class Lane:
    """Pairs are (near, far): the near player is the viewer, or player 0 if there is none."""

    number: int
    capacity: int
    face: str
    next_face: str  # Of an intact tile, such as "3 run".
    damaged: bool
    modes: tuple[str, ...]
    sides: tuple[list[str], list[str]]
    owner: int | None  # 0 is near, 1 is far.
    first: int | None  # Likewise; only where both sides are complete and the lane is open.


@dataclass(frozen=True)
class Scene:
    siege: bool
    title: str
    facts: list[str]
    names: tuple[str, str]
    holdings: tuple[str, str]  # What each player has won, used or kept.
    hands: tuple[list[str], list[str]]
    mover: int | None
    lanes: list[Lane]
    depth: int  # The most cards that a side can ever take.
    discard: list[str] | None  # None in a game that has no use for the pile.
    discard_room: int  # The most cards that play can put there.
    picked: str | None
    offered: list[str]
    notes: list[str]
    status: str


def read_scene(position: dict[str, Any]) -> Scene:
    """Check a position or view, and take it as it stands: no claim is made and no card is dealt."""
    reader = PositionReader(position, "position")
    rules, states = reader.rules, reader.read()
    data = describe(rules, states[0])
    # In a finished game the core works out what each lane asks for, and does nothing more.
    states["phase"] = L.OVER
    loops.resume_games(codebook(rules).record, states)
    voice = Voice(rules, data.get("viewer"))
    near = voice.viewer or 0
    far = 1 - near
    return Scene(
        siege=rules.game == "st2",
        title=rules.preset + (" (changed rules)" if len(data["rules"]) > 1 else ""),
        facts=_facts(rules, data),
        names=(voice.label(near), voice.label(far)),
        holdings=(_holdings(rules, data, near), _holdings(rules, data, far)),
        hands=(_hand(data, near), _hand(data, far)),
        mover=None if data["outcome"] else data["player"] ^ near,
        lanes=[_lane(rules, states[0], i, lane, near) for i, lane in enumerate(data["lanes"])],
        depth=L.MAX_SIDE if "mud" in rules.tactics else int(codebook(rules).record["wall_size"].max()),
        discard=data["discard"] if data["discard"] or rules.tactics or rules.game == "st2" else None,
        discard_room=len(rules.cards) if rules.game == "st2" else 2 * len(rules.tactics),
        picked=data["turn"]["picked"],
        offered=data["turn"].get("offered", []),
        notes=_known_cards(data),
        status=_status(voice, data),
    )


def _lane(rules: Rules, state: Any, i: int, lane: dict[str, Any], near: int) -> Lane:
    capacity = int(state["capacity"][i])
    contested = lane["owner"] is None and all(len(side) == capacity for side in lane["sides"])
    return Lane(
        number=i + 1,
        capacity=capacity,
        face=L.FACE_NAMES[state["face"][i]],
        next_face=rules.wall[i].partition("/")[2] if rules.wall and not lane["damaged"] else "",
        damaged=lane["damaged"],
        modes=tuple(lane.get("modes", ())),
        sides=(lane["sides"][near], lane["sides"][1 - near]),
        owner=None if lane["owner"] is None else lane["owner"] ^ near,
        first=lane["first"] ^ near if contested else None,
    )


def _hand(data: dict[str, Any], p: int) -> list[str]:
    shown = [card for card in data["hands"][p] if card]
    tactics = 0
    if "hand_tactics" in data:
        tactics = data["hand_tactics"][p] - sum(card in TACTICS for card in shown)
    return shown + [HIDDEN_MAIN] * (data["hands"][p].count(None) - tactics) + [HIDDEN_TACTIC] * tactics


def _facts(rules: Rules, data: dict[str, Any]) -> list[str]:
    facts = [f"deck {len(data['deck'])}"]
    if rules.tactics and not rules.shared_deck:
        facts.append(f"tactic deck {len(data['tactic_deck'])}")
    if data["passes"]:
        facts.append(f"passes {data['passes']} of {L.PASSES_TO_END}")
    if data["last_turn"] and not data["outcome"]:
        facts.append("last turn")
    return facts


def _holdings(rules: Rules, data: dict[str, Any], p: int) -> str:
    if rules.game == "st1":
        parts = [counted(sum(lane["owner"] == p for lane in data["lanes"]), "stone")]
    elif p == L.ATTACKER:
        parts = [f"{sum(lane['damaged'] for lane in data['lanes'])} of {rules.damaged_to_win} tiles damaged"]
        parts += [f"{counted(data['retreats'], 'retreat')} left"] if "retreats" in data else []
    else:
        parts = [f"{counted(data['cauldrons'], 'cauldron')} left"]
    if rules.tactics:
        parts.append(f"{counted(data['tactics_played'][p], 'tactic card')} played")
    return ", ".join(parts)


def _known_cards(data: dict[str, Any]) -> list[str]:
    """The cards that a viewer can place in a deck. A position's decks are not spelled out."""
    if "viewer" not in data:
        return []
    notes = []
    for key in ("deck", "tactic_deck"):
        known = [f"{card} (card {place})" for place, card in enumerate(data.get(key, ()), 1) if card]
        if known:
            notes.append(f"Known in the {key.replace('_', ' ')}, from the top: {', '.join(known)}")
    return notes


def _status(voice: Voice, data: dict[str, Any]) -> str:
    if data["outcome"]:
        return ending(voice, Outcome(**data["outcome"]))
    turn = data["turn"]
    from_discard = bool(turn["effect"]) and TACTICS[turn["effect"]].source == L.DISCARDED
    task = {
        (
            "swap",
            "put_back",
        ): f"pick a card to give away for swap, {(turn['returns'] - 1) % L.SWAPPED + 1} to go",
        ("blast", "pick"): "pick the oldest card of the side to blast",
        ("restock", "target"): f"pick a second discarded card to go under the deck with {turn['picked']}",
    }.get((turn["effect"], turn["phase"])) or {
        "play": "play a card" + (" (the oil is poured)" if turn["poured"] else ""),
        "claim": f"claim a {voice.lane} or end the turn",
        "draw": "choose a deck to draw from",
        "recruit": f"choose a deck for recruit, {counted(turn['draws'], 'card')} to draw",
        "put_back": f"pick a card to put back, {turn['returns']} to go",
        "pick": f"pick a card {'from the discard pile ' * from_discard}for {turn['effect']}",
        "target": f"pick a card to exchange with {turn['picked']}"
        if turn["effect"] and TACTICS[turn["effect"]].asks == L.ASKS_TWO_CARDS
        else f"choose where {turn['effect']} sends {turn['picked']}",
    }[turn["phase"]]
    p = data["player"]
    return f"{'Your move' if p == voice.viewer else f'{voice.subject(p)} to move'}: {task}."
