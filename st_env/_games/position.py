"""A game's record as plain JSON data."""

from typing import Any

import numpy as np

from .._core import layout as L
from .._rules import MODES, Rules, codebook, unpack

POSITION_FORMAT = 1


def _player(number: int) -> int | None:
    return None if number == L.NONE else number


def turn_owner(states: Any) -> Any:
    """Whose turn it is, in a record or in many: the mover's, except while he answers the other's `swap`."""
    return states["player"] ^ ((states["effect"] == L.SWAP) & (states["returns"] <= L.SWAPPED))


def describe(rules: Rules, state: Any) -> dict[str, Any]:
    """The position that one record holds; if the record is a view, the view."""
    s: dict[str, Any] = {
        name: v.tolist() if isinstance(v, np.ndarray) else v
        for name, v in zip(L.STATE.names or (), state.item(), strict=True)
    }
    name = codebook(rules).names.get

    def cards(pair: list[int]) -> list[str | None]:
        return [name(card) for card in unpack(pair)]

    def deck(kind: int) -> list[str | None]:
        return [name(card) for card in reversed(s["deck"][kind][: s["deck_size"][kind]])]

    def lane(i: int) -> dict[str, Any]:
        data: dict[str, Any] = {
            "sides": [[name(card) for card in s["side"][i][p][: s["count"][i][p]]] for p in range(2)],
            "first": _player(s["first"][i]),
            "owner": next((p for p in range(2) if s["owned"][p] >> i & 1), None),
            "damaged": bool(s["damaged"] >> i & 1),
        }
        if rules.tactics:
            data["modes"] = [mode for mode in MODES if s[mode] >> i & 1]
        return data

    viewer = _player(s["viewer"])
    data: dict[str, Any] = {
        "format": POSITION_FORMAT,
        "rules": rules.to_dict(),
        "player": s["player"],
        "hands": [cards(hand) for hand in s["hand"]],
        "deck": deck(L.MAIN),
        "discard": cards(s["discard"]),
        "lanes": [lane(i) for i in range(rules.lanes)],
        "cauldrons": s["cauldrons"],
        "passes": s["passes"],
        "last_turn": bool(s["last_turn"]),
        "turn": {
            "phase": L.PHASE_NAMES[s["phase"]],
            "poured": bool(s["poured"]),
            "closing_draw": bool(s["closing_draw"]),
            "effect": name(s["effect"]),
            "picked": name(s["picked"]),
            "draws": s["draws"],
            "returns": s["returns"],
        },
        "outcome": None,
    }
    if s["phase"] == L.OVER:
        data["outcome"] = {"winner": _player(s["winner"]), "reason": L.REASON_NAMES[s["reason"]]}
    if rules.max_retreats is not None:
        data["retreats"] = s["retreats"]
    if "swap" in rules.tactics:
        data["turn"]["offered"] = cards([s["offered"], 0])
    if rules.tactics:
        data["tactic_deck"] = deck(L.TACTIC)
        data["tactics_played"] = s["tactics_played"]
        data["jokers_played"] = s["jokers_played"]
    if rules.tactics or np.any(state["known"]):
        data["known"] = [cards(known) for known in s["known"]]
    if viewer is not None:
        data["viewer"] = viewer
        data["hands"][1 - viewer] += [None] * sum(s["hidden"])
        if rules.tactics and not rules.shared_deck:
            data["hand_tactics"] = [hand[L.TACTIC].bit_count() for hand in s["hand"]]
            data["hand_tactics"][1 - viewer] += s["hidden"][L.TACTIC]
    return data
