"""One agent's place on a fixed ladder, which can be compared from paper to paper.

Whatever would change a result, be it a rung, an anchor's rating or the deals, needs a new PROTOCOL.
"""

import dataclasses
import json
import os
from collections import Counter
from collections.abc import Sequence
from importlib import resources
from typing import Any

import st_env
from st_agents._load import built_in
from st_env import Rules, SchottenError
from st_env._rules import RulesLike
from st_env._support import going_on_with, whole_number
from st_env.pickles import pickled_in

from .._arena import EVALUATION
from .._jobs import entered, versions_in_use
from .._stats import LEAST_SAMPLES, Interval, Pairs, Rating, placed, placed_without_luck, without_luck
from . import adaptive as adapting
from .contest import Contest, Means
from .folder import versions_of_contest
from .pairings import Lineup, Pairing, deals_for
from .results import Signed, signature

PROTOCOL = "ladder-1"
GAMES, SEARCH_GAMES = 4000, 100  # Against each rung.
_STREAM, _ADAPTIVE_STREAM = (EVALUATION, 5), (EVALUATION, 6)


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Placing(Signed):
    """An Elo rating with `odds` at 0, and a 95% interval that counts the anchors' own error.

    `protocol` is `ladder-1` if all its games were played on its own deals, `adaptive-1` for a finished
    adaptive rating, and otherwise None. `as_played` is the rating from the results alone, and `without_luck`
    that from the judged games, if they were. `elo` is the second in an adaptive rating, and else the first.
    `scores`, `intervals` and `anchors` have the agent's score against each rung, and that rung's rating.
    `seconds_per_move` is by the clock, on one core, with as many games at once as the agent takes.
    """

    protocol: str | None
    agent: str
    rules: Rules
    games: int
    elo: float
    interval: Interval
    scores: dict[str, float]
    intervals: dict[str, Interval]
    anchors: dict[str, float]
    seconds_per_move: float = dataclasses.field(compare=False)
    seed: int = 0
    as_played: Rating | None = dataclasses.field(default=None, compare=False)
    without_luck: Rating | None = dataclasses.field(default=None, compare=False)


def anchors(rules: Rules) -> dict[str, Rating]:
    """The rungs, as tools/measure_ladder.py rated them."""
    ladders = json.loads(resources.files(__package__).joinpath(f"{PROTOCOL}.json").read_bytes())["ratings"]
    if rules.preset not in ladders or rules != st_env.rules(rules.preset):
        raise SchottenError(
            f"there is a ladder for {' and '.join(ladders)}, not for {rules}: "
            "use a tournament with --anchor odds"
        )
    return {
        name: Rating(elo, Interval(elo - margin, elo + margin))
        for name, (elo, margin) in ladders[rules.preset].items()
    }


class _Climb:
    """The newcomer, agent 0, against the rungs, which are the agents from 1 on."""

    def __init__(self, contest: Contest, rungs: dict[str, Rating], stream: tuple[int, ...]) -> None:
        self._contest, self._stream = contest, stream
        self.names, self.anchors = [*rungs], [*rungs.values()]
        self.tallies, self.faults = [Pairs() for _ in rungs], Counter[int]()
        self.judged: Rating | None = None

    @property
    def met(self) -> list[int]:
        return [rung for rung, pairs in enumerate(self.tallies) if pairs]

    def as_played(self) -> Rating:
        return placed([self.tallies[rung] for rung in self.met], [self.anchors[rung] for rung in self.met])

    def play(self, deals: Sequence[int]) -> None:
        """So many more against each rung."""
        pairings = [
            Pairing(((0, number), (number, 0)), (*self._stream, number), len(pairs) + more, len(pairs))
            for number, (pairs, more) in enumerate(zip(self.tallies, deals, strict=True), 1)
            if more
        ]
        self.judged = None
        for played in self._contest.play(pairings):
            self.tallies[played.pairing.stream[-1] - 1] += Pairs.of(played.by_seat)
            self.faults += played.faults

    def judge(self) -> None:
        judgings = {(*self._stream, rung + 1): self._contest.judging((0, rung + 1)) for rung in self.met}
        if sum(map(len, self.tallies)) >= LEAST_SAMPLES and all(judgings.values()):
            found = self._contest.judged({stream: each for stream, each in judgings.items() if each})
            scores = [
                without_luck((played[0] + 1 - played[1]) / 2, (luck[0] - luck[1]) / 2)
                for played, luck in map(found.__getitem__, judgings)
            ]
            self.judged = placed_without_luck(scores, [self.anchors[rung] for rung in self.met])


def rate(
    agent: Any,
    rules: RulesLike = "st1",
    *,
    games: int | None = None,
    adaptive: bool = False,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    judge_seconds: float | None = None,
    move_seconds: float | None = None,
    on_fault: str = "stop",
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    concurrency: int | None = None,
    progress: bool = False,
) -> Placing:
    """Play `agent` against each rung of the ladder of `st1` or `st2`, on its fixed deals.

    `games` against each are 4,000, or 100 for an agent that searches; fewer are the first of the same
    deals, and do not bear the protocol's name. Nor do the other deals that a `seed` above 0 gives.

    With `adaptive`, `games` are those in all, by default 48. They are played against the rungs near the
    agent's level, and each is judged for `judge_seconds`, by default 2.

    `out` gets `rate.json`. It and the other arguments are as for `evaluate`.
    """
    rungs, seed = anchors(rules := st_env.rules(rules)), whole_number(seed, "a seed", 0)
    if adaptive:
        games = whole_number(adapting.GAMES if games is None else games, "the games in all", *adapting.LIMITS)
        if judge_seconds == 0:
            raise SchottenError("an adaptive rating rests on judged games, so --judge-seconds cannot be 0")
        judge_seconds = adapting.JUDGE_SECONDS if judge_seconds is None else judge_seconds
    elif games is not None:
        games = whole_number(games, "the games against each rung", 1, GAMES)
    means = Means(workers, scheduler, device, concurrency, judge_seconds, progress)
    with going_on_with(versions_of_contest(out)):
        newcomer, versions = entered(agent, rules, move_seconds, on_fault), versions_in_use()
    whole = deals_for(SEARCH_GAMES if newcomer.searches else GAMES)
    deals = deals_for(games) if games else whole
    contest = Contest(
        Lineup(rules, [newcomer, *(entered(built_in(name), rules) for name in rungs)], seed), means
    )
    climb = _Climb(contest, rungs, _ADAPTIVE_STREAM if adaptive else _STREAM)

    def results() -> Placing | None:
        if not (met := {climb.names[rung]: climb.tallies[rung] for rung in climb.met}):
            return None
        played, counts = climb.as_played(), [*map(len, climb.tallies)]
        if adaptive:
            protocol = adapting.PROTOCOL if climb.judged and sum(counts) == deals else None
        else:
            protocol = PROTOCOL if not seed and min(counts) >= max(whole, deals) else None
        return Placing(
            protocol,
            newcomer.name,
            rules,
            2 * sum(counts),
            *(climb.judged if adaptive and climb.judged else played),
            scores={name: pairs.score() for name, pairs in met.items()},
            intervals={name: pairs.interval() for name, pairs in met.items()},
            anchors={name: rungs[name].elo for name in met},
            seconds_per_move=contest.seconds_per_move(0),
            seed=seed,
            as_played=played,
            without_luck=climb.judged,
            **signature(contest.lineup.agents, climb.faults),
        )

    with contest.running("rate --adaptive" if adaptive else "rate", out, versions, results):
        for size in adapting.rounds(deals) if adaptive else [deals]:
            counts = [*map(len, climb.tallies)]
            climb.play(
                adapting.shares(size, climb.anchors, counts, climb.judged)
                if adaptive
                else [size] * len(rungs)
            )
            if contest.has_failed:
                break
            climb.judge()
    return contest.results
