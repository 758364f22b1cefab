"""A study's findings as plain data: report.json, from which the page and the plots are made."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from st_env import Rules, __version__

from .._stats import with_seeds
from . import intervals
from .advice import advice
from .leaders import followed, member_scores
from .mechanisms import mechanisms, moments
from .plan import Plan
from .readings import readings
from .series import Series
from .study import Arm, finalist_arm
from .tally import Tally, joint

REPORT_FORMAT = 1
RETRAINED = "retrained"
SEATS = {"st1": ["first player", "second player"], "st2": ["Attacker", "Defender"]}
EVEN = 0.025  # Rules are even if each score is so near to a half, and its interval within twice that.
Data = dict[str, Any]


def evenness(results: list[Data]) -> str:
    if any(low > 0.5 + EVEN or high < 0.5 - EVEN for low, high in (each["interval"] for each in results)):
        return "not even"
    are_near = all(abs(each["player0_score"] - 0.5) <= EVEN for each in results)
    are_sure = all(abs(end - 0.5) <= 2 * EVEN for each in results for end in each["interval"])
    return "even" if are_near and are_sure else "not resolved"


class Figures:
    """`scores` reads a series' results again, block by block, to pair them with another's."""

    def __init__(
        self,
        plan: Plan,
        tallies: dict[Series, Tally],
        scores: Callable[[Series], Iterator[np.ndarray]],
        judged: dict[Series, Data | None],
        courses: dict[Series, Data],
    ) -> None:
        self._plan, self._tallies, self._scores = plan, tallies, scores
        self._judged, self._courses = judged, courses
        self._seats = SEATS[plan.study.rules.game]

    def _joint(self, first: Series, second: Series) -> np.ndarray:
        return joint(self._scores(first), self._scores(second))

    def _cross_play(self, series: Series) -> np.ndarray:
        seeds = len(series.networks)
        return self._tallies[series].seating_scores.reshape(seeds, seeds) / series.each

    def _sample(self, series: Series) -> intervals.Sample:
        seeds = intervals.seed_figures(self._cross_play(series)) if series.networks else None
        return intervals.Sample(*moments(self._tallies[series].counts["score"]), series.games, seeds)

    def _score_of(self, series: Series) -> Data:
        total = float(self._tallies[series].seating_scores.sum())
        low, high = intervals.share_interval(total, series.games)
        return {
            "player0_score": total / series.games,
            "interval": [low, high],
            "sampling_error": (high - low) / 2,
            "games": series.games,
        }

    def _match(self, match: Series) -> Data:
        """The score of some players against one other, in both seats."""
        by_player = member_scores(match, self._tallies[match].seating_scores)
        interval = intervals.share_interval(float(by_player.mean()) * match.games, match.games)
        if len(by_player) > 1:
            interval = list(with_seeds(interval, by_player))
        against = match.seatings[0][1].name
        return {"against": against, "score": by_player.mean(), "interval": interval, "games": match.games}

    def _result(self, series: Series) -> Data:
        result = {"players": series.label, **self._score_of(series), "training": None}
        result["without_luck"] = self._judged[series]
        if series.networks:
            matrix, first = self._cross_play(series), series.networks[0]
            seeds = intervals.seed_figures(matrix)
            result["interval"] = list(with_seeds(result["interval"], seeds))
            result["training"] = {
                "init": first.origin,
                "steps": first.steps,
                "seeds": [network.seed for network in series.networks],
                "networks": [network.player.file for network in series.networks],
                "cross_play": matrix.tolist(),
                "cross_play_intervals": [
                    [intervals.share_interval(score * series.each, series.each) for score in row]
                    for row in matrix.tolist()
                ],
                "games_per_pairing": series.each,
                "self_play_score": matrix.diagonal().mean(),
                "cross_play_score": matrix[~np.eye(len(matrix), dtype=bool)].mean(),
                "seed_scores": seeds.tolist(),
                "seed_spread": seeds.std(ddof=1),
            }
        if series.part == "pairing":
            result["agents"] = [each.name for each in series.seatings[0]]
        match = self._plan.strength.get(series)
        return result | {
            "strength": match and self._match(match),
            "mechanisms": mechanisms(self._tallies[series]),
        }

    def _interest(self, key: str | Rules) -> Data | None:
        if (match := self._plan.skill.get(key)) is None:
            return None
        series = followed(self._plan, key)
        return {
            "skill": {"players": match.label} | self._match(match),
            "players": series.label,
        } | self._courses[series]

    def _effects(self) -> dict[Series, Data]:
        """Each level of skill is one family of comparisons."""
        families: defaultdict[str, dict[Series, intervals.Effect]] = defaultdict(dict)
        for series, base in self._plan.controls.items():
            found = intervals.effect(self._sample(series), self._sample(base), self._joint(series, base))
            families[RETRAINED if series.networks else f"agent {series.label}"][series] = found
        return {
            series: {
                "size": found.size,
                "interval": list(found.interval),
                "sampling_error": found.sampling_error,
                "base_score": self._sample(self._plan.controls[series]).mean,
                "p": found.p,
                "adjusted_p": adjusted,
                "comparisons": len(family),
                "verdict": "not resolved"
                if adjusted >= intervals.LEVEL
                else f"favours player {int(found.size < 0)}",
            }
            for family in families.values()
            for (series, found), adjusted in zip(
                family.items(), intervals.holm([each.p for each in family.values()]), strict=True
            )
        }

    def _arm(self, arm: Arm, effects: dict[Series, Data]) -> Data:
        base = self._plan.study.rules
        return {
            "name": arm.name,
            "rules": arm.rules.to_dict(),
            "changes": arm.changes,
            "players": self._plan.leaders[arm.name].label,
            "readings": [each._asdict() | {"shared": each in readings(base)} for each in readings(arm.rules)],
            **{
                key: [self._result(series) | {"effect": effects.get(series)} for series in own[arm.name]]
                for key, own in (("results", self._plan.results), ("pairings", self._plan.pairings))
            },
            "interest": self._interest(arm.name),
        }

    def _along_training(self) -> list[Data]:
        return [
            {"run": run, "points": [{"steps": steps} | self._score_of(series) for steps, series in points]}
            for run, points in self._plan.along.items()
        ]

    def _exploiters(self) -> Data | None:
        if not self._plan.exploits:
            return None
        first, second = (self._score_of(series) for series in self._plan.exploits)
        exploiter = self._plan.exploiters[0]
        return {
            "against": self._plan.exploits[0].seatings[0][1].name,
            "init": exploiter.origin,
            "steps": exploiter.steps,
            "networks": [network.player.file for network in self._plan.exploiters],
            "by_seat": [first, second],
            "range": sorted([first["player0_score"], second["player0_score"]]),
            "crossed": first["player0_score"] < second["player0_score"],
            "interval": [
                min(first["interval"] + second["interval"]),
                max(first["interval"] + second["interval"]),
            ],
        }

    def _deal(self) -> list[Data]:
        results = self._plan.results[self._plan.arms[0].name]
        pairs = [*itertools.pairwise(results), *self._plan.replays]
        found = []
        for first, second in pairs:
            counts = self._joint(first, second)
            shares, related = counts / counts.sum(), intervals.correlation(counts)
            found.append(
                {
                    "players": [first.label, second.label],
                    "deals": int(counts.sum()),
                    "same_result": shares.trace(),
                    "same_by_chance": shares.sum(axis=0) @ shares.sum(axis=1),
                    "correlation": related and related[0],
                    "interval": related and list(related[1]),
                }
            )
        return found

    def _across(self, series: Series) -> Data:
        """A score whose interval holds the spread between the members of either family."""
        found, rows = self._score_of(series), len({first for first, _ in series.seatings})
        matrix = self._tallies[series].seating_scores.reshape(rows, -1) / series.each
        for members in (matrix.mean(axis=1), matrix.mean(axis=0)):
            if len(members) > 1:
                found["interval"] = list(with_seeds(found["interval"], members))
        return found | {"players": series.label}

    def _families(self) -> Data:
        series = self._plan.families
        names = list(dict.fromkeys(a for a, _ in series))
        pairs: list[Data] = []
        for a, b in itertools.combinations(names, 2):
            first, second = series[a, a], series[b, b]
            gap = intervals.effect(self._sample(first), self._sample(second), self._joint(first, second))
            pairs.append({"families": [a, b], "size": gap.size, "interval": list(gap.interval), "p": gap.p})
        for pair, adjusted in zip(pairs, intervals.holm([each["p"] for each in pairs]), strict=True):
            pair["differ"] = adjusted < intervals.LEVEL
        cells = [[(self._result if a == b else self._across)(series[a, b]) for b in names] for a in names]
        return {"families": {"names": names, "cross_play": cells, "differences": pairs}} if names else {}

    def _fairest(self) -> Data:
        plan, found = self._plan, []
        for rules, series in plan.finalists.items():
            results = [self._result(each) for each in series]
            leading = results[series.index(followed(plan, rules))]
            changes = finalist_arm(plan.study, rules).changes
            found.append(
                {
                    "rules": rules.to_dict(),
                    "changes": changes,
                    "advice": advice(changes, rules, plan.study.rules, self._seats),
                    "verdict": evenness(results),
                    **{key: leading[key] for key in ("players", "player0_score", "interval", "games")},
                    "results": results,
                    "pairings": [each for each in results if "agents" in each],
                    "interest": self._interest(rules),
                }
            )
        search = {"combinations": len(plan.combinations), "refused": plan.refused, "games": plan.screened}
        search["found"] = any(each["verdict"] == "even" for each in found)
        return {"fairest": found, "fairest_search": search} if found else {}

    def report(self) -> Data:
        plan, effects = self._plan, self._effects()
        base, *variants = (self._arm(arm, effects) for arm in plan.arms)
        headline = base["results"][plan.results[base["name"]].index(plan.leaders[base["name"]])]
        return {
            "format": REPORT_FORMAT,
            "version": __version__,
            "name": plan.study.name or f"The balance of {plan.study.rules}",
            "rules": base["rules"],
            "seed": plan.study.seed,
            "seats": self._seats,
            **{
                key: headline[key]
                for key in ("players", "player0_score", "interval", "sampling_error", "games")
            },
            "seed_spread": headline["training"] and headline["training"]["seed_spread"],
            **{key: headline["mechanisms"][key] for key in ("endings", "turns")},
            "base": base,
            "pairings": base["pairings"],
            "variants": variants,
            "along_training": self._along_training(),
            "exploiters": self._exploiters(),
            "deal": self._deal(),
            **self._families(),
            **self._fairest(),
            "total_games": sum(series.games for series in self._tallies),
            "agent_files": plan.begun.agent_files | plan.begun.files_beside,
            "study": plan.study.as_data(),
        }
