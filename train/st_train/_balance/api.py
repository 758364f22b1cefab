"""A study from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from st_env._rules import RulesLike

from .plan import plan_for
from .run import run_study

StudyLike = str | os.PathLike[str] | Mapping[str, Any]


def balance(
    study: StudyLike | None = None,
    *,
    rules: RulesLike | None = None,
    agents: str | Sequence[str] | None = None,
    games: int | None = None,
    seed: int | None = None,
    out: str | os.PathLike[str] | None = None,
    update: bool = False,
    move_seconds: float | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Who wins under these rules, and why. Returns what report.json holds; see docs/studies.md.

    `study` is a TOML file or a dict, whose keys `rules`, `agents`, `games` and `seed` can be overridden.
    Without one, the agents just play themselves: `balance(rules="st2", agents="odds", games=10_000)`.
    The folder `out` gets the report, and the finished jobs from which a second call carries on.
    """
    folder = None if out is None else Path(out)
    plan = plan_for(study, move_seconds, folder, rules=rules, agents=agents, games=games, seed=seed)
    return run_study(plan, folder, update, workers, scheduler, progress)
