"""Choosing among the legal moves of many views, which are listed one view after another."""

import math
from typing import NamedTuple

import numpy as np

from st_env._core.hidden import fingerprint
from st_env._core.jit import inner, kernel
from st_env._core.layout import NONE, Array
from st_env._core.legal import nth_action, random_action

_GOLDEN, _LOW_33, _LOW_53 = 0x9E3779B97F4A7C15 - (1 << 64), (1 << 33) - 1, (1 << 53) - 1


@kernel
def view_noise(rules: Array, views: Array, seeds: Array, out: Array) -> None:
    """out: int64 [B], overwritten with random bits that depend on each view and its seed alone."""
    for i in range(len(views)):
        out[i] = fingerprint(rules[0], views[i], seeds[i])


@kernel
def uniform_actions(views: Array, noise: Array, out: Array) -> None:
    for i in range(len(views)):
        out[i] = random_action(views[i], noise[i])


@kernel
def list_actions(views: Array, out: Array) -> None:
    """out: int64 [N], overwritten.

    Against `np.flatnonzero` of a new mask: 6 times as fast for one view, and 2 for 256.
    """
    at = 0
    for i in range(len(views)):
        for n in range(views[i].moves):
            out[at] = nth_action(views[i], n)
            at += 1


@kernel
def _best_rows(counts: Array, scores: Array, out: Array) -> None:
    """out: int64 [B], overwritten with the row of each view's highest score.

    Against `np.maximum.reduceat` and `searchsorted`: 7 times as fast for one view, and 3 for 256.
    """
    at = 0
    for i in range(len(counts)):
        out[i] = at
        for row in range(at + 1, at + counts[i]):
            if scores[row] > scores[out[i]]:
                out[i] = row
        at += counts[i]


@inner
def _shuffled(bits: int) -> int:
    """53 random bits that are unrelated to any other use of these."""
    for _ in range(2):
        bits = (bits ^ ((bits >> 31) & _LOW_33)) * _GOLDEN
    return (bits >> 11) & _LOW_53


@kernel
def promote_next_best(
    counts: Array, actions: Array, noise: Array, epsilons: Array, most: int, scores: Array
) -> None:
    """With the chance epsilons[0], raise one of each view's `most` next best moves above its best.

    noise: int64 [B]. scores: float32 [N], changed. Equal scores are ranked at random.
    """
    at, taken = 0, np.empty(most + 1, np.int64)
    for i in range(len(counts)):
        start, at, draw = at, at + counts[i], _shuffled(noise[i]) / (1 << 53)
        if counts[i] < 2 or draw >= epsilons[0]:
            continue
        rank = 1 + int(draw / epsilons[0] * min(most, counts[i] - 1))
        for place in range(rank + 1):
            best, its_lot = NONE, 0
            for row in range(start, at):
                is_free = True
                for earlier in range(place):
                    is_free &= taken[earlier] != row
                if is_free and (best == NONE or scores[row] >= scores[best]):
                    lot = _shuffled(noise[i] + actions[row] + 1) if place else 0
                    if best == NONE or scores[row] > scores[best] or lot < its_lot:
                        best, its_lot = row, lot
            taken[place] = best
        scores[taken[rank]] = scores[taken[0]] + np.float32(1)


@kernel
def _softmax_rows(counts: Array, logits: Array, out: Array) -> None:
    """out: float32 [N], overwritten with probabilities that sum to 1 for each view.

    Against `np.exp` and `reduceat`: 6 times as fast for one view, but 0.8 for 256: its `exp` is scalar.
    """
    at = 0
    for count in counts:
        most, total = logits[at], 0.0
        for row in range(at, at + count):
            most = max(most, logits[row])
        for row in range(at, at + count):
            out[row] = math.exp(logits[row] - most)
            total += out[row]
        for row in range(at, at + count):
            out[row] /= total
        at += count


@kernel
def sample_rows(counts: Array, probabilities: Array, uniform: Array, out: Array) -> None:
    """out: int64 [B], overwritten with a row for each view. A row of probability 0 is never drawn.

    Against `np.cumsum` and `searchsorted`: 12 times as fast for one view, and 6 for 256.
    """
    at = 0
    for i in range(len(counts)):
        rest = uniform[i]
        out[i] = at
        for row in range(at, at + counts[i]):
            if probabilities[row] > 0 and rest >= 0:
                out[i] = row
                rest -= probabilities[row]
        at += counts[i]


class Scores(NamedTuple):
    """The legal moves of B views, N in all, one view after another."""

    actions: np.ndarray  # int64 [N]
    scores: np.ndarray  # float32 [N]: the agent plays the highest, and their softmax ranks the rest.
    wins: np.ndarray | None = None  # float32 [B]

    def best(self, views: np.ndarray) -> np.ndarray:
        return self.actions[best_rows(move_counts(views), self.scores)]


def move_counts(views: np.ndarray) -> np.ndarray:
    return views["moves"].astype(np.int64)


def blank_scores(views: np.ndarray) -> Scores:
    total = int(views["moves"].sum())
    return Scores(np.empty(total, np.int64), np.zeros(total, np.float32))


def best_rows(counts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    rows = np.empty(len(counts), np.int64)
    _best_rows(counts, scores, rows)
    return rows


def softmax_rows(counts: np.ndarray, scores: np.ndarray) -> np.ndarray:
    probabilities = np.empty(len(scores), np.float32)
    _softmax_rows(counts, scores, probabilities)
    return probabilities
