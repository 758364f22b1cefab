"""The course of games: how often the lead changes, and when the result is settled.

A network gives its opinion as each turn begins, and those of a round's two turns are averaged, since each
player sees one hand. It thinks that both play as it does, under rules that it knows. So its opinions are
calibrated, round by round, on the results of these very games (Platt, 1999).
"""

import math
from typing import Any, NamedTuple

import numpy as np
import scipy

from st_agents._load import built_in
from st_env import Batch
from st_env._core import layout as L

from .._engine import Chunk, Failure, Played, play_chunk
from .._jobs import seated
from .intervals import Z

SUFFIX = "course1"  # Of a job's name. Change it when the same job would give another result.
_VALUER = "zero-v1"
_LEAD, _SETTLED = 0.55, 0.8  # A player's chance from which he leads, and from which he has all but won.
_SUREST = 0.99


class CourseJob(NamedTuple):
    chunk: Chunk
    played: Played | None  # With its moves. Quick players' games are played again instead.


def opinions_of(job: CourseJob) -> dict[str, np.ndarray]:
    """`opinions`, float16 [n, turns]: player 0's value as each turn begins, or NaN. Also his `scores` [n]."""
    played = job.played or play_chunk((), (job.chunk._replace(keeps_moves=True, watcher=None), None))
    if isinstance(played, Failure):
        raise played._as_error()
    actions, size = played.actions[:, 0].astype(np.int64), len(played.scores)
    opinions, turns = np.full(actions.shape, np.nan, np.float16), np.zeros(size, np.int64)
    batch, games, owners = (
        Batch.from_deals(job.chunk.rules, played.deals[:, 0]),
        np.arange(size),
        np.full(size, L.NONE),
    )
    with seated([built_in(_VALUER)], job.chunk.rules, 0) as (valuer,):
        for step in actions.T:
            views = batch.views()
            begins = views.turn_owner != owners[games]
            owners[games], rows = views.turn_owner, games[begins]
            values = valuer.evaluate(views[begins])[1]  # type: ignore[attr-defined]
            opinions[rows, turns[rows]] = values * (1 - 2 * views.player[begins])
            turns[rows] += 1
            going = ~batch.step(step[games])[1]
            batch, games = batch[going], games[going]
    return {"opinions": opinions[:, : turns.max()], "scores": played.scores}


def _calibrated(logits: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """By logistic regression, with a weak prior that the logits are right as they are."""
    inputs, prior = np.stack([np.ones_like(logits), logits], axis=1), np.array([0.0, 1.0])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        fitted, drift = inputs @ weights, weights - prior
        total = (np.logaddexp(0, fitted) - scores * fitted).sum() + drift @ drift / 2
        return total, inputs.T @ (scipy.special.expit(fitted) - scores) + drift

    return scipy.special.expit(inputs @ scipy.optimize.minimize(loss, prior, jac=True).x)


def chances(opinions: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """float64 [n, rounds]: player 0's chance in each round, or NaN after the game's end."""
    padded = np.pad(opinions.astype(np.float64), [(0, 0), (0, opinions.shape[1] % 2)], constant_values=np.nan)
    logits = 2 * np.arctanh(padded.clip(-_SUREST, _SUREST))
    first, second = logits[:, 0::2], logits[:, 1::2]
    rounds = np.where(np.isnan(second), first, (first + second) / 2)
    for column in rounds.T:
        going = ~np.isnan(column)
        column[going] = _calibrated(column[going], scores[going])
    return rounds


def _lead_changes(chance: np.ndarray, score: float) -> int:
    leaders = np.sign([each - 0.5 for each in (*chance, score) if max(each, 1 - each) >= _LEAD])
    return int(np.count_nonzero(np.diff(leaders)))


def _decided(chance: np.ndarray, score: float) -> float:
    """The share of the rounds before the winner's chance rose for good. A draw is never decided."""
    in_doubt = np.flatnonzero((abs(chance - score) > 1 - _SETTLED) | (score == 0.5))
    return (in_doubt.max(initial=-1) + 1) / len(chance)


def _mean(values: np.ndarray, most: float = math.inf) -> dict[str, Any]:
    mean, reach = float(values.mean()), Z * float(values.std()) / math.sqrt(len(values))
    return {"mean": mean, "interval": [max(0, mean - reach), min(most, mean + reach)]}


def course(parts: list[dict[str, np.ndarray]]) -> dict[str, Any]:
    """The figures of the report, from what `opinions_of` gave."""
    turns, scores = (
        max(each["opinions"].shape[1] for each in parts),
        np.concatenate([each["scores"] for each in parts]),
    )
    opinions = np.vstack(
        [
            np.pad(each["opinions"], [(0, 0), (0, turns - each["opinions"].shape[1])], constant_values=np.nan)
            for each in parts
        ]
    )
    games = [
        (chance[~np.isnan(chance)], score)
        for chance, score in zip(chances(opinions, scores), scores, strict=True)
    ]
    return {
        "games": len(games),
        "lead_changes": _mean(np.array([_lead_changes(*each) for each in games])),
        "decided": _mean(np.array([_decided(*each) for each in games]), most=1),
    }
