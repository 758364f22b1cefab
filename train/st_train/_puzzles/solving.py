"""Asking an agent for its move in each puzzle."""

import dataclasses
import functools
import os
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

import st_env
from st_agents import Agent, AgentError
from st_agents._code import LoadError
from st_agents._load import Spec
from st_env import Batch, Game, Rules, Views
from st_env._core.layout import NONE
from st_env._rules import RulesLike
from st_env._support import going_on_with
from st_env.pickles import pickled_in

from .._contests import Contest, Lineup, Means, Signed, signature, versions_of_contest
from .._engine import Failure, Journal, Journaled
from .._jobs import entered, seated, versions_in_use
from .._stats import Interval, interval
from .positions import PROTOCOL, load_puzzles

_SERIES = "0" * 16  # Of its journals. The folder holds no others.
_IN_A_JOB, _IN_A_SLOW_JOB = 200, 10


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class PuzzleScore(Signed):
    """The share of the `positions` in which the agent made a winning move, with a 95% interval.

    `by_turns` has that share for the wins in "1", "2" and "3" turns, and `missed` lists the others' places in
    `load_puzzles`. `protocol` is `puzzles-1` if it was asked all of them, and None after fewer.
    """

    protocol: str | None
    agent: str
    rules: Rules
    positions: int
    score: float
    interval: Interval
    by_turns: dict[str, float]
    missed: list[int]


class _Job(NamedTuple):
    start: int
    views: list[dict[str, Any]]
    journal: Journal


def _move(agent: Agent, view: Views) -> int:
    try:
        return int(agent.act(view)[0])
    except AgentError as error:
        if agent._forfeits and not isinstance(error, LoadError):
            return NONE
        raise


def _answer(spec: Spec, rules: Rules, job: _Job) -> list[int] | Failure:
    """An action for each view, or NONE for a forfeit."""
    games = [Game.from_view(view, 0) for view in job.views]
    views, actions = Batch.from_games(games).views(), list[int]()
    views.game += job.start
    try:
        with seated([spec], rules, job.start) as (agent,):
            if not spec.is_slow:
                return agent.act(views).tolist()
            agent = Journaled(agent, job.journal, spec.batched)
            for row in range(len(views)):
                actions.append(_move(agent, views[[row]]))
    except AgentError as error:
        error.record = games[len(actions)].record()
        return Failure._of(error)
    return actions


def puzzles(
    agent: Any,
    rules: RulesLike = "st1",
    *,
    out: str | os.PathLike[str] | None = None,
    move_seconds: float | None = None,
    on_fault: str = "stop",
    workers: int | None = None,
    scheduler: str | None = None,
    concurrency: int | None = None,
    progress: bool = False,
) -> PuzzleScore:
    """Ask `agent` for one move in each position of `load_puzzles(rules)`. A forfeit is a miss.

    `out` keeps a slow agent's moves, and gets `puzzles.json`. It and the rest are as for `evaluate`.
    """
    positions, rules = load_puzzles(rules), st_env.rules(rules)
    means = Means(workers, scheduler, concurrency=concurrency, progress=progress)
    with going_on_with(versions_of_contest(out)):
        spec, versions = entered(agent, rules, move_seconds, on_fault), versions_in_use()
    answers: dict[int, int] = {}

    def results() -> PuzzleScore | None:
        if not (places := sorted(answers)):
            return None
        solved = np.array([answers[i] in map(rules.action, positions[i].winning) for i in places])
        turns = np.array([positions[i].turns for i in places])
        return PuzzleScore(
            PROTOCOL if len(places) == len(positions) else None,
            spec.name,
            rules,
            len(places),
            float(solved.mean()),
            interval(solved),
            {str(each): float(solved[turns == each].mean()) for each in np.unique(turns)},
            np.array(places)[~solved].tolist(),
            **signature([spec], Counter({0: [*answers.values()].count(NONE)})),
        )

    with (contest := Contest(Lineup(rules, [spec], 0), means)).running("puzzles", out, versions, results):
        engine, size = contest.engine, 1 if concurrency else _IN_A_SLOW_JOB if spec.is_slow else _IN_A_JOB
        jobs = [
            _Job(
                at, [each.view for each in positions[at : at + size]], engine.store.journal(_SERIES, at, size)
            )
            for at in range(0, len(positions), size)
        ]
        advance, seconds = engine.meter("Puzzles", len(positions), 0), spec.game_seconds * len(positions) / 10
        work = functools.partial(_answer, spec, rules)
        for number, found in engine.runner.map(work, jobs, seconds=seconds, threads=concurrency):
            if isinstance(found, Failure):
                contest.note_failure((), found)
                break
            answers |= dict(enumerate(found, jobs[number].start))
            advance(len(found))
    return contest.results
