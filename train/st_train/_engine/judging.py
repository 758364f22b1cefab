"""Whether some games are worth judging, by whom and for how long, and the job that does it."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from st_agents._code import sha256
from st_agents._load import Spec, built_in
from st_env import SchottenError
from st_env._support import brief

from .._jobs import seated
from .._judge import Judge, Trace, luck_in
from .chunks import Chunk, Played

# In the name of each job's file. Change it when the same job would give another result.
_EDITION = 1
_DEFAULT_REFERENCE, _VALUER = "ppo-v2", "zero-v1"
_DEFAULT_SECONDS = (8.0, 2.0, 0.5)  # The first that a game's own time reaches.
_MOST_SECONDS = 600
MAX_JUDGED_GAMES = 100_000
# What a move in a rollout takes. These are fixed, so that the clock has no say in a result.
_MICROSECONDS = {"random": 1, "greedy": 3, "odds": 18, "zero-v1": 55, "ppo-v1": 80, "ppo-v3": 280}
_OF_ANY_OTHER = 160


class Judging(NamedTuple):
    reference: Spec
    seconds: float  # For one game, on one core.

    @property
    def moves(self) -> int:
        return round(1e6 * self.seconds / _MICROSECONDS.get(self.reference.source, _OF_ANY_OTHER))

    @property
    def key(self) -> str:
        return sha256(json.dumps([_EDITION, self.reference.identity, self.moves]).encode())[:8]


def checked_seconds(seconds: Any) -> float | None:
    if seconds is not None and (
        isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 <= seconds <= _MOST_SECONDS
    ):
        raise SchottenError(
            f"the seconds to judge a game must be from 0 to {_MOST_SECONDS}, not {brief(seconds)}"
        )
    return seconds


def _can_judge(spec: Spec) -> bool:
    return not spec.is_slow and spec.code is None


def judging_for(players: Sequence[Spec], game_seconds: float, seconds: float | None = None) -> Judging | None:
    """By default games are judged for no longer than they took. The reference is the last of the players
    that is quick, if any is, since its own moves then need no judging."""
    if seconds is None:
        seconds = next((each for each in _DEFAULT_SECONDS if each <= game_seconds), 0)
    reference = next(filter(_can_judge, reversed(players)), None) or built_in(_DEFAULT_REFERENCE)
    return Judging(dataclasses.replace(reference, device=players[0].device), seconds) if seconds else None


class JudgeJob(NamedTuple):
    """Some games of a chunk, from deal `start` on."""

    judging: Judging
    chunk: Chunk
    seat: int | None  # The one that the reference itself played.
    start: int
    played: Played


def judge_games(job: JudgeJob) -> np.ndarray:
    """float64 [n]: the luck of player 0."""
    rules, size = job.chunk.rules, len(job.played.scores)
    seeds = job.chunk.seeds.numbers(job.start, size).view(np.uint64).tolist()
    deals = job.played.deals[:, 0].view(np.uint64).tolist()
    with seated([job.judging.reference, built_in(_VALUER)], rules, 0) as (reference, valuer):
        judge = Judge(reference, valuer, job.seat, job.judging.moves)  # type: ignore[arg-type]
        traces = (Trace.of(*job.played.start_and_actions(rules, index)) for index in range(size))
        return np.array(
            [luck_in(trace, judge, *each) for trace, *each in zip(traces, seeds, deals, strict=True)]
        )
