"""Everyone against everyone, with ratings."""

import dataclasses
import importlib.util
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import st_env
from st_agents._load import Spec, parse, with_version
from st_agents._networks import CHECKPOINT_NAME
from st_env import Rules, SchottenError
from st_env._rules import RulesLike
from st_env._support import brief, going_on_with, nearest, whole_number
from st_env.pickles import pickled_in

from .._arena import EVALUATION
from .._jobs import entered, versions_in_use
from .._stats import CrossTable, Pairs, Rating, cycles, elo_ratings, seat_ratings
from .contest import Contest, Means
from .evaluation import DEFAULT_GAMES, Evaluation
from .folder import versions_of_contest
from .pairings import Lineup, Pairing, deals_for
from .plot import draw, png
from .results import ByAgent, Signed, signature

MAX_AGENTS = 64
PLOT_FILE = "tournament.png"
_STREAM = (EVALUATION, 3)


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Tournament(Signed):
    """Ratings in Elo with 95% intervals, best first. Their mean is 0, or else the `anchor` is.

    `seat_ratings` rates each agent as Attacker and as Defender, on one scale. It is empty in ST1, and for
    two agents without `self_play`.
    `cross_table[a][b]` is a's score against b, and `pairings` has the details.
    Each of `cycles` lists agents of whom each significantly beats the next, and the last the first.
    """

    rules: Rules
    seed: int
    games: int
    anchor: str | None
    ratings: dict[str, Rating]
    seat_ratings: dict[str, tuple[Rating, Rating]]
    cross_table: dict[str, dict[str, float]]
    cycles: list[tuple[str, ...]]
    pairings: list[Evaluation]

    def to_dict(self) -> dict[str, Any]:
        """As plain JSON data."""
        data = super().to_dict()
        for pairing in data["pairings"]:
            for key in (
                "rules",
                "seed",
                "rounds",
                "sprt",
                "verdict",
                "version",
                "hashes",
                "without_luck",
                "seconds_per_move",
            ):
                del pairing[key]
        return data

    def plot(self) -> Any:
        """A matplotlib figure of the ratings and the cross-table."""
        return draw(self)


def _expanded(spelling: Any) -> list[Any]:
    """A folder of checkpoints that is not itself a run, such as `snapshots`, stands for each of them."""
    if (
        isinstance(spelling, str | os.PathLike)
        and (spec := parse(spelling)).kind == "network"
        and not spec.is_shipped
    ):
        files = sorted(Path(spec.source).glob("*.pt"))
        if files and not Path(spec.source, CHECKPOINT_NAME).exists():
            return [spec.beside(file) for file in files]
    return [spelling]


def _entrants(agents: Iterable[Any] | Mapping[str, Any], rules: Rules, *limits: Any) -> list[Spec]:
    if isinstance(agents, str | os.PathLike):
        agents = [agents]
    entries: list[tuple[str | None, Any]] = (
        [(str(name), each) for name, each in agents.items()]
        if isinstance(agents, Mapping)
        else [(None, each) for spelling in agents for each in _expanded(spelling)]
    )
    if not 2 <= len(entries) <= MAX_AGENTS:
        raise SchottenError(f"a tournament takes from 2 to {MAX_AGENTS} agents, not {len(entries)}")
    entrants: dict[str, Spec] = {}
    for name, spelling in entries:
        agent = entered(spelling, rules, *limits)
        agent = dataclasses.replace(agent, name=name or agent.name)
        if entrants.setdefault(agent.name, agent) is not agent:
            raise SchottenError(f"{agent.name} is entered twice")
    return list(entrants.values())


def _linked(results: CrossTable, agents: int, anchor: int | None) -> list[int]:
    """The agents that games connect with the anchor, or else the largest such group.
    That is all of them, unless the tournament ended early."""
    from scipy.sparse.csgraph import connected_components

    met = np.array([[(i, j) in results for j in range(agents)] for i in range(agents)])
    groups = connected_components(met, directed=False)[1]
    sizes = np.bincount(groups)[groups]
    member = anchor if anchor is not None and sizes[anchor] > 1 else sizes.argmax()
    return np.flatnonzero(groups == groups[member]).tolist()


def _summary(
    lineup: Lineup, tallies: CrossTable, faults: Mapping[tuple[int, int], Counter[int]], anchor: int | None
) -> Tournament | None:
    results = {key: pairs for key, pairs in tallies.items() if pairs}
    rated = _linked(results, len(lineup.agents), anchor)
    if len(rated) < 2:
        return None
    names = [lineup.agents[agent].name for agent in rated]
    among = {(rated.index(i), rated.index(j)): pairs for (i, j), pairs in results.items() if i in rated}
    zero = rated.index(anchor) if anchor in rated else None
    overall = elo_ratings(among, len(rated), zero)
    order = sorted(range(len(rated)), key=lambda i: -overall[i].elo)
    seats = seat_ratings(among, len(rated), zero) if lineup.rules.game == "st2" else []
    both_ways = {(j, i): pairs.swapped() for (i, j), pairs in among.items()} | among

    def row(i: int) -> dict[str, float]:
        return ByAgent({names[j]: both_ways[i, j].score() for j in order if i != j and (i, j) in both_ways})

    return Tournament(
        rules=lineup.rules,
        seed=lineup.seed,
        games=2 * sum(map(len, results.values())),
        anchor=None if zero is None else names[zero],
        ratings=ByAgent({names[i]: overall[i] for i in order}),
        seat_ratings=ByAgent({names[i]: seats[i] for i in order if seats}),
        cross_table=ByAgent({names[i]: row(i) for i in order}),
        cycles=[tuple(names[i] for i in ring) for ring in cycles(among, len(rated))],
        pairings=[Evaluation._of(lineup, i, j, pairs, faults[i, j]) for (i, j), pairs in results.items()],
        **signature(lineup.agents, sum(faults.values(), Counter())),
    )


def tournament(
    agents: Iterable[Any] | Mapping[str, Any],
    rules: RulesLike = "st1",
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    *,
    search_games: int | None = None,
    self_play: bool = False,
    anchor: str | None = None,
    out: str | os.PathLike[str] | None = None,
    move_seconds: float | None = None,
    on_fault: str = "stop",
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    concurrency: int | None = None,
    progress: bool = False,
) -> Tournament:
    """Play `games` between every two agents, or `search_games` where one of them searches.

    `agents` are 2 to 64, as for `st_agents.load`, in a list or under names of your choice. With `self_play`
    each also plays itself, which in ST2 ties its two seats' ratings closer together.

    `out` gets `tournament.json` and, with the `train` extra, `tournament.png`. If a user's bot fails, only
    that pairing stops, and at the end `Unfinished` holds the results. The rest is as for `evaluate`.
    """
    seed, usual = whole_number(seed, "a seed", 0), deals_for(games)
    fewer = usual if search_games is None else deals_for(search_games, "search games")
    means = Means(workers, scheduler, device, concurrency, progress=progress)
    with going_on_with(versions_of_contest(out)):
        rules, versions = st_env.rules(rules), versions_in_use()
        lineup = Lineup(rules, _entrants(agents, rules, move_seconds, on_fault), seed)
        names = [agent.name for agent in lineup.agents]
        if anchor is not None and anchor not in names and (anchor := with_version(str(anchor))) not in names:
            raise SchottenError(
                f"the anchor {brief(anchor)} is not in the tournament: {nearest(anchor, names)}"
            )
    keys = list(itertools.combinations(range(len(names)), 2)) + [
        (i, i) for i in range(len(names) * self_play)
    ]
    pairings = [  # Each has deals of its own, so that their errors are independent.
        Pairing(
            ((i, j), (j, i)),
            (*_STREAM, i, j),
            fewer if lineup.agents[i].searches or lineup.agents[j].searches else usual,
        )
        for i, j in keys
    ]
    tallies, faults = dict.fromkeys(keys, Pairs()), {key: Counter[int]() for key in keys}

    def results() -> Tournament | None:
        return _summary(lineup, tallies, faults, None if anchor is None else names.index(anchor))

    plots = {PLOT_FILE: lambda found: png(found.plot())} if importlib.util.find_spec("matplotlib") else {}
    with (contest := Contest(lineup, means)).running("tournament", out, versions, results, plots):
        for played in contest.play(pairings):
            tallies[played.pairing.seatings[0]] += Pairs.of(played.by_seat)
            faults[played.pairing.seatings[0]] += played.faults
    return contest.results
