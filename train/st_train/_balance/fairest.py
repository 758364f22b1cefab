"""The search for even rules: many get a few games, the close ones get more, and the last few are retrained.

All the choosing is done on deals of its own. The figures that are reported come from others, so that a
finalist which was chosen by luck is not flattered by it.
"""

import dataclasses
import math
from collections.abc import Callable, Sequence

from st_env import Rules

from .plan import Plan
from .series import Series

FINALISTS = 5
_FIRST_GAMES = 200  # Each round triples a candidate's games, and keeps a third of the candidates
_FEWEST_KEPT = 20  # or this many.
_HOPELESS = 5  # Standard errors behind the last who would be a finalist.
_CHOOSING_DEALS = 10**9  # Where they begin: beyond those of any other series.

# Trains and plays what is missing of some series under a title, and gives player 0's total in each.
Play = Callable[[str, Sequence[Series]], list[float]]


def _screening_levels(plan: Plan, rules: Rules) -> list[Series]:
    """Agents that search wait for the finalists, unless there are no others. Without any, `odds` plays."""
    levels = [each for each in plan.series_for(rules) if not each.networks] or [plan.stand_in(rules)]
    quick = [each for each in levels if each.game_seconds < 1 or each.part == "pairing"]
    return quick or levels[:1]


def _screened(plan: Plan, play: Play) -> list[Rules]:
    """The candidates that are nearest to even at their worst level, the nearest first."""
    alive, levels = plan.combinations, _screening_levels(plan, plan.combinations[0])
    totals = {rules: [0.0] * len(levels) for rules in alive}
    done, most = 0, max(each.games for each in levels)
    while done < most and len(alive) > FINALISTS:
        games = min(most, 3 * done or _FIRST_GAMES)
        stage = {"arm": "fairest", "each": games - done, "first": _CHOOSING_DEALS + done}
        series = [dataclasses.replace(level, rules=rules, **stage) for rules in alive for level in levels]  # type: ignore[arg-type]
        scores = iter(play(f"Screening {len(alive):,} sets of rules", series))
        for rules in alive:
            totals[rules] = [total + next(scores) for total in totals[rules]]
        distances = {rules: max(abs(total / games - 0.5) for total in totals[rules]) for rules in alive}
        alive = sorted(alive, key=distances.__getitem__)[: max(_FEWEST_KEPT, math.ceil(len(alive) / 3))]
        reach = distances[alive[FINALISTS - 1]] + _HOPELESS * 0.5 / math.sqrt(games)
        alive, done = [rules for rules in alive if distances[rules] <= reach], games
    return alive[:FINALISTS]


def choose_finalists(plan: Plan, play: Play) -> None:
    """Fill in `plan.finalists`, whose own games are still to be played."""

    def counted(title: str, series: Sequence[Series]) -> list[float]:
        plan.screened += sum(each.games for each in series)
        return play(title, series)

    finalists = {rules: plan.series_for(rules) for rules in _screened(plan, counted)}
    trials = [
        dataclasses.replace(each, first=2 * _CHOOSING_DEALS)
        for series in finalists.values()
        for each in series
    ]
    distances = dict.fromkeys(finalists, 0.0)
    for each, total in zip(trials, counted("Ranking the finalists", trials), strict=True):
        distances[each.rules] = max(distances[each.rules], abs(total / each.games - 0.5))
    plan.finalists = {rules: finalists[rules] for rules in sorted(finalists, key=distances.__getitem__)}
