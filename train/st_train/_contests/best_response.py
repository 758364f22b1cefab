"""How much can be taken from one agent, by a network that is trained against it and by a search."""

import contextlib
import dataclasses
import os
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import st_env
from st_agents._load import Spec
from st_agents._search import MAX_BUDGET
from st_env import Rules
from st_env._rules import RulesLike
from st_env._support import going_on_with, require, tidy_keys, whole_number
from st_env.pickles import pickled_in

from .._arena import EVALUATION
from .._engine import JOBS_FOLDER
from .._jobs import entered, versions_in_use
from .._ppo import (
    FINE_TUNING,
    SIZES,
    ConfigError,
    TrainJob,
    network_code,
    read_settings,
    starting_network,
    try_job,
)
from .._stats import Interval, Pairs, difference_interval
from .contest import Contest, Means
from .evaluation import DEFAULT_GAMES
from .exploiters import began_from_scratch, train_exploiters, versions_of_exploit
from .folder import UNFINISHED_FILE, in_use, prepared_folder, refuse_others, write_new
from .pairings import Lineup, Pairing, deals_for
from .results import Signed, signature

DEFAULT_MINUTES, DEFAULT_SEARCH, MOST_SEARCH_GAMES = 5, 1000, 1000
RESULTS_FILE = "exploit.json"
_STREAM, _SEARCH_STREAM = (EVALUATION, 4), (EVALUATION, 7)
# Places in the lineup. Each pair is for player 0 and player 1.
_TARGET, _EXPLOITERS, _SEARCHING_EXPLOITERS, _SEARCHING_TARGET = 0, (1, 2), (3, 4), 5
_DIFFERENCES = np.linspace(-1, 1, 5)
DEFAULT_INIT = "ppo"
_OF_A_NEW_NETWORK = {"network", "network_args", *SIZES.values()}
_FIXED = ("rules", "seed", "opponent", "seat", "init", "workers", "minutes", "steps")


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class SearchExploit:
    """The same figures for the `agents` that searched as player 0 and as player 1, on other deals."""

    agents: tuple[str, ...]
    games: int
    score_by_seat: tuple[float, ...]
    interval_by_seat: tuple[Interval, ...]
    baseline_by_seat: tuple[float, ...]
    baseline_interval_by_seat: tuple[Interval, ...]
    gain_by_seat: tuple[float, ...]
    gain_interval_by_seat: tuple[Interval, ...]


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Exploit(Signed):
    """Each pair of values is for the exploiter as player 0 and as player 1. Intervals are 95%.

    `baseline_by_seat` is what the agent itself scores in that seat against itself, on the same deals,
    and `gain_by_seat` is how much more the exploiter scores. `games` counts the exploiters' games.
    `search` has what a search gains, or None if none has played.
    """

    agent: str
    rules: Rules
    seed: int
    init: str | None
    steps: tuple[int, ...]
    seconds: tuple[float, ...]
    games: int
    score_by_seat: tuple[float, ...]
    interval_by_seat: tuple[Interval, ...]
    baseline_by_seat: tuple[float, ...]
    baseline_interval_by_seat: tuple[Interval, ...]
    gain_by_seat: tuple[float, ...]
    gain_interval_by_seat: tuple[Interval, ...]
    search: SearchExploit | None = None


class _Tally:
    """The games of two agents against the target, one in each seat, beside the target's own."""

    def __init__(self, agents: Sequence[int]) -> None:
        self.agents = agents
        self._scores, self._baseline = Pairs(), Pairs()
        self._gains = np.zeros((2, len(_DIFFERENCES)), np.int64)

    def __bool__(self) -> bool:
        return bool(self._scores)

    def play(self, contest: Contest, stream: tuple[int, ...], deals: int, faults: Counter[int]) -> None:
        seatings = (self.agents[0], _TARGET), (_TARGET, self.agents[1]), (_TARGET, _TARGET)
        for played in contest.play([Pairing(seatings, stream, deals)]):
            faults += played.faults
            own = np.stack([played.scores[2], 1 - played.scores[2]])
            self._scores += Pairs.of(played.by_seat)
            self._baseline += Pairs.of(own)
            self._gains += ((played.by_seat - own)[..., None] == _DIFFERENCES).sum(axis=1)

    def figures(self) -> dict[str, Any]:
        scores, baseline, seats = self._scores, self._baseline, range(2)
        return {
            "games": 2 * len(scores),
            "score_by_seat": tuple(map(scores.score, seats)),
            "interval_by_seat": tuple(map(scores.interval, seats)),
            "baseline_by_seat": tuple(map(baseline.score, seats)),
            "baseline_interval_by_seat": tuple(map(baseline.interval, seats)),
            "gain_by_seat": tuple(float(_DIFFERENCES @ each) / len(scores) for each in self._gains),
            "gain_interval_by_seat": tuple(difference_interval(_DIFFERENCES, each) for each in self._gains),
        }


def _searching(network: Spec, budget: int) -> Spec:
    alone = network.network_alone()
    return dataclasses.replace(alone, name=f"{alone.name}+search:{budget}", searches=True, budget=budget)


def _searchers(target: Spec, trained: _Tally) -> list[int]:
    """A network is the best model of itself, so it is searched around unless its exploiter is stronger."""
    gains = trained.figures()["gain_interval_by_seat"]
    return [
        _SEARCHING_TARGET if target.kind == "network" and gain.low <= 0 else exploiter
        for exploiter, gain in zip(_SEARCHING_EXPLOITERS, gains, strict=True)
    ]


@contextlib.contextmanager
def _claimed(out: str | os.PathLike[str] | None, resume: bool) -> Iterator[Path | None]:
    if out is None:
        yield None
        return
    taken = (RESULTS_FILE,) if resume else (RESULTS_FILE, "seat[01].pt", JOBS_FOLDER)
    refuse_others(folder := Path(out), "an exploit")
    prepared_folder(folder, *taken)
    with in_use(folder):
        yield prepared_folder(folder, *taken)  # Another may have come and gone meanwhile.


def exploit(
    agent: Any,
    rules: RulesLike = "st1",
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    init: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    search: int = DEFAULT_SEARCH,
    search_games: int | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    move_seconds: float | None = None,
    on_fault: str = "stop",
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    progress: bool = False,
) -> Exploit:
    """Train a best response to `agent` in each seat, and play `games` in all with them on fresh deals.

    Each seat trains on one core for `minutes` (5 by default) or `steps`, with any `settings` of a training
    config. It starts from the network `init`, by default `ppo`, because a new network that loses nearly every
    game has little to learn from. If the settings choose a `network` or its size, the default is a new one.
    For a trained network, `learning_rate` defaults to 0.003 and `entropy` to 0.02, since the rates for a new
    network would first undo what it knows.

    Then a search with the budget `search` plays `search_games`: as many as `games`, up to 1,000. It is built
    around the exploiter, or around the agent's own network if the exploiter gained nothing clear on that.
    A budget of 0 leaves it out.

    `out` gets `exploit.json`, and `seat0.pt` and `seat1.pt`, which are agents like any checkpoint. They are
    saved after each stage of at most 200,000 steps. After a stop, `resume` goes on from `unfinished.zip`
    (format 1), which is removed at the end. Only the budget and the games may then change.

    `move_seconds`, `on_fault` and `device` are as for `evaluate`, and the exploiters train on that device.
    """
    if resume and out is None:
        raise ConfigError("a resume needs the folder of the exploit: add --out")
    deals, search = deals_for(games), whole_number(search, "the search's budget", 0, MAX_BUDGET)
    if search_games is not None and not search:
        raise ConfigError("search_games has no effect without a search: leave it out")
    search_deals = deals_for(
        min(games, MOST_SEARCH_GAMES) if search_games is None else search_games, "search_games"
    )
    seed = whole_number(seed, "a seed", 0, (1 << 62) - 1)
    for key in set(_FIXED) & set(tidy_keys(settings or {})):
        raise ConfigError(f"an exploiter's {key} is not among its training settings")
    if minutes is None and steps is None:
        minutes = DEFAULT_MINUTES
    given = tidy_keys(settings or {})
    code = network_code(given.get("network"))
    config = read_settings(
        {**given, **({"network": code.text} if code else {}), "minutes": minutes, "steps": steps}
    )
    if init is None and not (given.keys() & _OF_A_NEW_NETWORK or (resume and began_from_scratch(out))):
        init = DEFAULT_INIT
    if init is not None:
        config = FINE_TUNING | config
    require("train", "training", "torch", "tensorboard")
    means = Means(workers, scheduler, device, progress=progress)
    with going_on_with(versions_of_exploit(out) if resume else {}):
        rules, versions = st_env.rules(rules), versions_in_use()
        target = entered(agent, rules, move_seconds, on_fault)
        first = None if init is None else starting_network(init, rules, code)
    if target.is_bound:
        raise ConfigError(f"{target.name} cannot be pickled for training: name it as file.py:Class")
    if not resume:  # To refuse it here, rather than on a worker.
        try_job(config, rules, first, code, target.name)
    lessons = [
        TrainJob(
            rules,
            config | {"seat": seat, "seed": 2 * seed + seat},
            first,
            target,
            f"exploiter {seat}",
            code=code and code.packed(),
            device=means.device,
        )
        for seat in range(2)
    ]
    faults, learned, searched = Counter[int](), _Tally(_EXPLOITERS), _Tally(())

    def results() -> Exploit | None:
        if not learned:
            return None
        names = tuple(lineup.agents[each].name for each in searched.agents)
        return Exploit(
            agent=target.name,
            rules=rules,
            seed=seed,
            init=first.name if first else None,
            steps=tuple(each.steps for each in trained),
            seconds=tuple(each.seconds for each in trained),
            **learned.figures(),
            search=SearchExploit(names, **searched.figures()) if searched else None,
            **signature([target, *exploiters, *filter(None, [first])], faults),
        )

    def files(found: Exploit, is_finished: bool) -> None:
        if folder and is_finished:
            write_new(folder / RESULTS_FILE, found.to_dict() | {"finished": True})
            (folder / UNFINISHED_FILE).unlink(missing_ok=True)
            shutil.rmtree(folder / JOBS_FOLDER, ignore_errors=True)

    with means.runner([target]) as runner, _claimed(out, resume) as folder:
        if progress:
            budget = f"{steps:,} steps" if minutes is None else f"{minutes:g} minutes"
            print(f"Training a best response in each seat, for {budget} each.", file=sys.stderr)
        trained = train_exploiters(runner, lessons, folder, resume, versions)
        exploiters = [each.agent for each in trained]
        networks = [each for each in (*exploiters, target) if search and each.kind == "network"]
        lineup = Lineup(rules, [target, *exploiters, *(_searching(each, search) for each in networks)], seed)
        with (contest := Contest(lineup, means)).on(runner, folder, results, files):
            learned.play(contest, _STREAM, deals, faults)
            if search and not contest.has_failed:
                searched.agents = _searchers(target, learned)
                searched.play(contest, _SEARCH_STREAM, search_deals, faults)
    return contest.results
