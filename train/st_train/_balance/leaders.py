"""Whose games lead each finding: the strongest players, and a weaker one to set them against."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from st_agents._load import built_in, with_version
from st_env import Rules
from st_env._support import going_on_with

from .._stats import known_ratings
from .intervals import Z
from .plan import Plan
from .series import Series

Totals = Callable[[Series], np.ndarray]  # Player 0's total at each seating.


class Strength(NamedTuple):
    score: float
    variance: float


def member_scores(match: Series, totals: np.ndarray) -> np.ndarray:
    """Of each member of a series that `Series.against` has set against another player."""
    return (totals[0::2] + match.each - totals[1::2]) / (2 * match.each)


def _mean_of(strengths: Sequence[Strength]) -> Strength:
    scores, variances = np.sum(strengths, axis=0)
    return Strength(scores / len(strengths), variances / len(strengths) ** 2)


def _measured(plan: Plan, series: Sequence[Series], totals: Totals) -> dict[str, Strength]:
    """By label, the mean score against the yardstick over these sets of rules."""
    found = defaultdict(list)
    for each in series if plan.study.strength.enabled else ():
        if match := plan.strength.get(each):
            found[each.label].append(Strength(member_scores(match, totals(match)).mean(), 0.25 / match.games))
        elif each.label == with_version(plan.study.strength.against):
            found[each.label].append(Strength(0.5, 0))
    return {label: _mean_of(own) for label, own in found.items()}


def _best_rated(candidates: Sequence[Series]) -> Series:
    with going_on_with({}):
        ratings = {with_version(name): elo for name, elo in known_ratings()[candidates[0].rules.game].items()}
    if candidates[-1].label not in ratings:
        return candidates[-1]
    return max(candidates, key=lambda each: ratings.get(each.label, -math.inf))


def strongest(candidates: Sequence[Series], measured: dict[str, Strength]) -> Series:
    """Networks that have learned these very rules lead unless they are clearly weaker."""
    if any(each.label not in measured for each in candidates):
        return _best_rated(candidates)
    best, last = max(candidates, key=lambda each: measured[each.label].score), candidates[-1]
    (lead, variance), (own, own_variance) = measured[best.label], measured[last.label]
    return last if last.networks and lead - own <= Z * math.sqrt(variance + own_variance) else best


def _weaker(leader: Series) -> str:
    spec = leader.members[0].spec
    if spec is None or spec.kind == "network":
        return "odds"
    return "random" if spec.source in ("random", "greedy") else "greedy"


def choose_leaders(plan: Plan, totals: Totals) -> None:
    """Fill in `plan.leaders`, and `plan.skill`, whose games are still to be played.

    The variants are ranked together, so that chance does not give each its own kind of player.
    """
    base, *variants = plan.results
    of_base = _measured(plan, plan.results[base], totals)
    of_variants = _measured(plan, [each for name in variants for each in plan.results[name]], totals)
    plan.leaders = {base: strongest(plan.results[base], of_base)}
    plan.leaders |= {name: strongest(plan.results[name], of_variants) for name in variants}
    plan.leaders |= {rules: strongest(plan.levels_for(rules), of_base) for rules in plan.finalists}
    if not plan.study.measures_interest:
        return
    section = plan.study.interest
    spelling = section.against or built_in(_weaker(plan.leaders[base]))
    for key, leader in plan.leaders.items():
        weaker, known = plan.weaker(spelling, leader.rules), plan.strength.get(leader)
        wanted = leader.against(weaker, "skill", section.games)
        is_played = known and (known.seatings, known.each) == (wanted.seatings, wanted.each)
        plan.skill[key] = known if known and is_played else wanted


def followed(plan: Plan, key: str | Rules) -> Series:
    """The games whose course is told: a handicap's own, and otherwise the leaders'."""
    return plan.finalists[key][0] if isinstance(key, Rules) and plan.study.pairings else plan.leaders[key]
