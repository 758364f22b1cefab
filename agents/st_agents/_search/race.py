"""Finding the best move of one position with few rollouts, by dropping those that have fallen behind.

The network's preference counts as so many deals already played. Its errors and the luck of a rollout grow
in step as the game goes on, so one such number serves from the first move to the last.
"""

import math
from collections.abc import Generator

import numpy as np

_ROUNDS = 4  # Each gets an equal share of the rollouts, and at most half of the moves go on.
_MOST_MOVES = 16
_FIRST_DEALS = 6  # With fewer rollouts than give each move so many, fewer moves start.
_MOST_DEALS = 256  # At once, which bounds the memory whatever the budget.
_LOGIT_WORTH = 0.005  # The value by which a move does worse, on average, for each logit that it trails.
_WIDEST_GAP = 30  # In logits. Late in a game, even a move that the network never plays can be the best.
_PRIOR_DEALS = 14  # Its error is a little over a quarter of the spread of one rollout.
_LEAST_HOPE = 0.015  # Over the root of the rollouts, this is the least gain that is worth looking for.

# It asks for some moves to be played on the deals of some seeds, and is sent their values [moves, deals].
Race = Generator[tuple[np.ndarray, np.ndarray], np.ndarray, float | None]


def _seeds(rng: np.random.Generator, deals: int) -> np.ndarray:
    return rng.bit_generator.random_raw(deals).view(np.int64)


def _hope(behind: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """What knowing each move's true value would gain on average, if its error is normal."""
    z = behind / doubt
    above = np.array([math.erfc(each / math.sqrt(2)) / 2 for each in z])
    return doubt * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) - behind * above


def race(logits: np.ndarray, rollouts: int, lone_deals: int, rng: np.random.Generator) -> Race:
    """Overwrites the logits, and returns the best move's value, or None if no rollout was played.

    A move without a rival is played on `lone_deals`, for its value alone.
    """
    share = rollouts // _ROUNDS
    logits -= logits.max()
    alive = np.argsort(-logits, kind="stable")[: min(_MOST_MOVES, max(2, share // _FIRST_DEALS))]
    alive = alive[logits[alive] >= -_WIDEST_GAP]
    if len(alive) == 1 or share < 4:
        deals = min(lone_deals, rollouts)
        return float((yield alive[:1], _seeds(rng, deals)).mean()) if deals else None
    prior, results = _LOGIT_WORTH * logits.astype(np.float64), np.empty((len(alive), 0))
    for _ in range(_ROUNDS):
        deals = share // len(alive)
        for start in range(0, deals, _MOST_DEALS):
            results = np.hstack([results, (yield alive, _seeds(rng, min(_MOST_DEALS, deals - start)))])
        weight = _PRIOR_DEALS + results.shape[1]
        expected = (_PRIOR_DEALS * prior[alive] + results.sum(1)) / weight
        order = np.argsort(-expected, kind="stable")
        alive, results, behind = alive[order], results[order], expected.max() - expected[order]
        logits[alive] = -behind / _LOGIT_WORTH
        # The moves meet the same deals, so only their differences are noise. A few deals can hide a rare
        # difference, so each borrows some spread from the others.
        spread = (results[1:] - results[0]).var(1, ddof=1)
        hope = _hope(behind[1:], np.sqrt((3 * spread + spread.mean()) / 4 / weight) + 1e-9)
        rivals = np.argsort(-hope, kind="stable")[: max(1, (len(alive) - 1) // 2)]
        kept = np.append(0, 1 + rivals[hope[rivals] >= _LEAST_HOPE / math.sqrt(rollouts)])
        alive, results = alive[kept], results[kept]
        if len(alive) == 1:
            break
    logits[alive[0]] += 1e-3  # Above any that it tied with.
    return float(results[0].mean())
