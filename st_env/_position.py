"""Arrays of game records: viewing, copying and stepping them, and writing one as plain JSON data."""

from typing import Any

import numpy as np

from ._core import layout as L
from ._core import loops
from ._rules import Rules, tables
from ._tables import unpack

POSITION_FORMAT = 1


def views_of(
    rules: Rules, states: np.ndarray, games: np.ndarray | None = None, viewer: int = L.NONE
) -> np.ndarray:
    """Views of all games, or of the numbered ones: by default each for its player to move."""
    games = np.arange(len(states)) if games is None else games
    views = np.empty(len(games), L.STATE)
    loops.write_views(tables(rules).record, states, games, viewer, views)
    return views


def take(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A copy of some records. numpy copies records field by field; as bytes it is many times faster."""
    return states.view(np.uint8).reshape(len(states), L.STATE.itemsize)[rows].reshape(-1).view(L.STATE)


def step(rules: Rules, states: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make one move, known to be legal, in each game. Returns rewards [n, 2] and done [n]."""
    rewards, done = np.empty((len(states), 2), np.float32), np.empty(len(states), np.bool_)
    loops.step_games(tables(rules).record, states, actions, rewards, done, False)
    return rewards, done


def legal_actions(state: Any) -> list[int]:
    """The legal action numbers of one record, in rising order."""
    groups = int(state["groups"])
    pairs = zip(state["group_start"][:groups].tolist(), state["group_bits"][:groups].tolist(), strict=True)
    return sorted(
        start + i for start, members in pairs for i in range(members.bit_length()) if members >> i & 1
    )


def _player(number: int) -> int | None:
    return None if number == L.NONE else number


def describe(rules: Rules, state: Any) -> dict[str, Any]:
    """The position that one record holds; if the record is a view, the view."""
    s: dict[str, Any] = {
        name: v.tolist() if isinstance(v, np.ndarray) else v
        for name, v in zip(L.STATE.names or (), state.item(), strict=True)
    }
    name = tables(rules).names.get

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
            data["modes"] = [mode for mode in ("fog", "mud") if s[mode] >> i & 1]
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
