"""How the games of a series went, as plain data. Intervals here cover the games alone."""

import math
from collections import Counter
from typing import Any

import numpy as np

from st_env._core import layout as L

from .intervals import Z, share_interval
from .tally import Tally


def moments(counts: Counter[float]) -> tuple[float, float]:
    """The mean and the variance of a histogram."""
    values, weights = (np.array(column, float) for column in zip(*sorted(counts.items()), strict=True))
    mean = float(np.average(values, weights=weights))
    return mean, float(np.average((values - mean) ** 2, weights=weights))


def _share(count: int, games: int) -> dict[str, Any]:
    return {"games": count, "share": count / games, "interval": share_interval(count, games)}


def _spread(counts: Counter[float]) -> dict[str, Any] | None:
    """The mean of a histogram with its interval, and its quartiles."""
    if not counts:
        return None
    (mean, variance), values = moments(counts), sorted(counts)
    reach = Z * math.sqrt(variance / counts.total())
    below = np.cumsum([counts[value] for value in values]) / counts.total()
    quartiles = [values[i] for i in np.searchsorted(below, [0.25, 0.5, 0.75])]
    return {"mean": mean, "interval": [max(0, mean - reach), mean + reach], "quartiles": quartiles}


def _use(counts: Counter[float]) -> dict[str, Any]:
    """The share of games in which something happens, and how often it does in a game."""
    return _share(counts.total() - counts[0], counts.total()) | {"per_game": moments(counts)[0]}


def _lane(tally: Tally, lane: int) -> dict[str, Any]:
    turns = tally.counts["claimed", lane]
    figures = {"lane": lane + 1, "claimed": _share(turns.total(), tally.games), "turn": _spread(turns)}
    if tally.rules.game == "st2":
        breached = _share(tally.counts["breached"][lane + 1], tally.games)
        return figures | {"faces": tally.rules.wall[lane], "breached": breached}
    return figures | {
        "owned": [_share(tally.counts["owned", 2 * lane + p][1], tally.games) for p in range(2)]
    }


def mechanisms(tally: Tally) -> dict[str, Any]:
    counts, rules = tally.counts, tally.rules
    uses = {name: counts[name] for name in ("passes", "ended_by_passes")}
    uses |= {f"blocked{p}": counts["blocked", p] for p in range(2)}
    if rules.game == "st2":
        uses |= {name: counts[name] for name in ("retreats", "cauldrons", "cancelled")}
    if rules.tactics:
        uses |= {f"tactics{p}": counts["tactics", p] for p in range(2)}
    return {
        "endings": [
            {"winner": None if winner == L.NONE else winner, "reason": L.REASON_NAMES[int(reason)]}
            | _share(count, tally.games)
            for winner in (0, 1, L.NONE)
            for reason, count in sorted(counts["reason", winner].items())
        ],
        "turns": _spread(counts["turns"]),
        "lanes": [_lane(tally, lane) for lane in range(rules.lanes)],
        "uses": {name: _use(histogram) for name, histogram in uses.items()},
    }
