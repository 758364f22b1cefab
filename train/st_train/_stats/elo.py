"""Elo ratings with intervals from a cross-table, and the cycles that no ratings can describe."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from st_env.pickles import pickled_in

from .control import margin_of_mean
from .scores import CONFIDENCE, GAME_SCORES, Interval, Pairs, z_score

ELO = 400 / math.log(10)
# Each pairing starts from one drawn game, so that ratings stay finite when someone wins everything.
PRIOR_GAMES = 1.0
# A pairing's variance leans on that of independent games, with the weight of this many pairs.
PRIOR_PAIRS = 2.0

# The results of agent i against agent j, under the key (i, j).
CrossTable = Mapping[tuple[int, int], Pairs]


@pickled_in("st_train")
class Rating(NamedTuple):
    elo: float
    interval: Interval


def _totals(pairs: Pairs) -> tuple[np.ndarray, float, np.ndarray]:
    """Points in each seat [2], games in each seat, and the covariance of those points [2, 2]."""
    outcomes = np.stack(np.meshgrid(GAME_SCORES, GAME_SCORES, indexing="ij")).reshape(2, 9)
    counts, n = pairs.counts.ravel(), len(pairs)
    points, games = outcomes @ counts + PRIOR_GAMES / 4, n + PRIOR_GAMES / 2
    means = points / games
    spread = outcomes - (outcomes @ counts / n)[:, None]
    scatter = (spread * counts) @ spread.T + PRIOR_PAIRS * np.diag(means * (1 - means))
    prior = np.diag(PRIOR_GAMES / 4 * (means**2 + (1 - means) ** 2))
    return points, games, scatter * n / (n - 1 + PRIOR_PAIRS) + prior


def _fit(design: np.ndarray, results: list[Pairs], zero: np.ndarray) -> list[Rating]:
    """Bradley and Terry's model by maximum likelihood, with a sandwich covariance on the pairs.

    design: float [pairings, 2, k], +1 for who scores and -1 for his opponent in each of a pair's games.
    zero: float [k], the weights of the mean that is to be 0.
    """
    points, games, covariances = (np.array(each) for each in zip(*map(_totals, results), strict=True))
    rows, points, games = design.reshape(-1, len(zero)), points.ravel(), games.repeat(2)

    def loss(strengths: np.ndarray) -> float:
        return float(games @ np.logaddexp(0, rows @ strengths) - points @ (rows @ strengths))

    strengths = np.zeros(len(zero))
    for _ in range(200):
        expected = (1 + np.tanh(rows @ strengths / 2)) / 2
        # Only differences are determined. The added constant pins the mean, and `shift` removes it again.
        inverse = np.linalg.inv((rows.T * (games * expected * (1 - expected))) @ rows + 1)
        step = inverse @ rows.T @ (points - games * expected)
        while loss(strengths + step) > loss(strengths) and np.abs(step).max() > 1e-9:
            step /= 2
        strengths += step
        if np.abs(step).max() < 1e-8:
            break
    shift = ELO * (np.eye(len(zero)) - zero)
    influence = design @ (shift @ inverse).T
    margins = z_score() * np.sqrt(np.einsum("pak,pab,pbk->k", influence, covariances, influence))
    return [
        Rating(elo, Interval(elo - margin, elo + margin))
        for elo, margin in zip((shift @ strengths).tolist(), margins.tolist(), strict=True)
    ]


def _zero(agents: int, anchor: int | None) -> np.ndarray:
    return np.full(agents, 1 / agents) if anchor is None else np.eye(agents)[anchor]


def elo_ratings(table: CrossTable, agents: int, anchor: int | None = None) -> list[Rating]:
    """A rating for each agent; the pairings must link them all. Their mean is 0, or else the anchor is."""
    unit = np.eye(agents)
    played = {(i, j): pairs for (i, j), pairs in table.items() if i != j}
    design = np.array([[unit[i] - unit[j]] * 2 for i, j in played])
    return _fit(design, list(played.values()), _zero(agents, anchor))


def seat_ratings(table: CrossTable, agents: int, anchor: int | None = None) -> list[tuple[Rating, Rating]]:
    """Each agent's rating as player 0 and as player 1, all on one scale.

    It is empty if the pairings do not link the seats. Those of two agents do so only if one of them
    has also played itself.
    """
    unit = np.eye(2 * agents).reshape(agents, 2, -1)
    design = np.array([[unit[i, seat] - unit[j, 1 - seat] for seat in range(2)] for i, j in table])
    if np.linalg.matrix_rank(design.reshape(-1, 2 * agents)) < 2 * agents - 1:
        return []
    fitted = _fit(design, list(table.values()), _zero(agents, anchor).repeat(2) / 2)
    return list(zip(fitted[0::2], fitted[1::2], strict=True))


def expected_scores(elo: float, known: np.ndarray) -> np.ndarray:
    return (1 + np.tanh((elo - known) / ELO / 2)) / 2


def _placed(
    points: float, games: np.ndarray, anchors: Sequence[Rating], error: Callable[[np.ndarray], float]
) -> Rating:
    """`error` gives the margin of the points, from the scores that are expected against each anchor.

    The anchors' errors are taken to all lean the same way, which can only widen the interval.
    """
    from scipy.optimize import brentq

    known = np.array([anchor.elo for anchor in anchors])
    elo = brentq(
        lambda elo: points - games @ expected_scores(elo, known), known.min() - 1e4, known.max() + 1e4
    )
    expected = expected_scores(elo, known)
    weights = games * expected * (1 - expected)
    borrowed = np.average([anchor.interval.high - anchor.elo for anchor in anchors], weights=weights)
    margin = math.hypot(ELO * error(expected) / weights.sum(), borrowed)
    return Rating(elo, Interval(elo - margin, elo + margin))


def placed(results: Sequence[Pairs], anchors: Sequence[Rating]) -> Rating:
    """The rating of a newcomer who had these results against opponents of known rating."""
    points, games, covariances = (np.array(each) for each in zip(*map(_totals, results), strict=True))
    return _placed(points.sum(), 2 * games, anchors, lambda _: z_score() * math.sqrt(covariances.sum()))


def placed_without_luck(scores: Sequence[np.ndarray], anchors: Sequence[Rating]) -> Rating:
    """The same, from each pair's score without luck. Where the Elo model fits badly, the interval widens.

    Such scores vary even against an anchor who nearly always wins or loses, so those count for less.
    """
    pairs, pooled = np.array([*map(len, scores)]), np.concatenate(scores)

    def fitted(weights: np.ndarray) -> Rating:
        each = weights.repeat(pairs)
        points = float(np.clip(each @ pooled, PRIOR_GAMES / 4, each.sum() - PRIOR_GAMES / 4))

        def error(expected: np.ndarray) -> float:
            return len(pooled) * margin_of_mean(each * (pooled - expected.repeat(pairs)))

        return _placed(points, weights * pairs, anchors, error)

    expected = expected_scores(fitted(np.ones(len(pairs))).elo, np.array([each.elo for each in anchors]))
    return fitted((doubt := expected * (1 - expected)) / doubt.max())


def cycles(table: CrossTable, agents: int) -> list[tuple[int, ...]]:
    """Rings of agents in which each beats the next: the shortest through each win that lies on one.

    A win counts only if it is significant after Bonferroni's correction for the number of pairings.
    """
    from scipy.sparse.csgraph import shortest_path

    beats = np.zeros((agents, agents))
    for (i, j), pairs in table.items():
        low, high = pairs.interval(confidence=1 - (1 - CONFIDENCE) / len(table))
        if i != j:
            beats[i, j], beats[j, i] = low > 0.5, high < 0.5
    distances, previous = shortest_path(beats, unweighted=True, return_predecessors=True)
    found = set()
    for winner, loser in np.argwhere((beats > 0) & np.isfinite(distances.T)).tolist():
        ring = [winner]
        while ring[0] != loser:
            ring.insert(0, int(previous[loser, ring[0]]))
        first = ring.index(min(ring))
        found.add((*ring[first:], *ring[:first]))
    return sorted(found, key=lambda ring: (len(ring), ring))
