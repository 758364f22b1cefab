"""One agent's place on a fixed ladder, which can be compared from paper to paper.

Whatever would change a result, be it a rung, an anchor's rating or the deals, needs a new PROTOCOL.
"""

import dataclasses
import json
from collections import Counter
from importlib import resources
from typing import Any

import numpy as np

import st_env
from st_agents._load import built_in
from st_env import Rules, SchottenError
from st_env._rules import RulesLike
from st_env._support import whole_number
from st_env.pickles import pickled_in

from .._arena import EVALUATION
from .._jobs import checked_device, entered
from .._stats import Interval, Pairs, Rating, placed
from .common import Signed, contest, runner_for, signature
from .duels import Lineup, chunks, deals_for, guess_seconds, in_turn

PROTOCOL = "ladder-1"
GAMES, SEARCH_GAMES = 4000, 100  # Against each rung.
_STREAM = (EVALUATION, 5)


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Placing(Signed):
    """An Elo rating with `odds` at 0, and a 95% interval that counts the anchors' own error.

    `protocol` is `ladder-1` if all its games were played, and None after fewer.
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


def rate(
    agent: Any,
    rules: RulesLike = "st1",
    *,
    games: int | None = None,
    move_seconds: float | None = None,
    on_fault: str = "stop",
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    progress: bool = False,
) -> Placing:
    """Play `agent` against each rung of the ladder of `st1` or `st2`, on its fixed deals.

    `games` against each are 4,000, or 100 for an agent that searches; fewer are the first of the same
    deals, and do not bear the protocol's name. `move_seconds` and `on_fault` are as for `evaluate`.
    """
    rungs = anchors(rules := st_env.rules(rules))
    games = None if games is None else whole_number(games, "the games against each rung", 1, GAMES)
    newcomer = entered(agent, rules, move_seconds, on_fault)
    whole = deals_for(SEARCH_GAMES if newcomer.searches else GAMES)
    deals = deals_for(games) if games else whole
    agents = [newcomer, *(entered(built_in(name), rules) for name in rungs)]
    lineup = Lineup(rules, agents, 0, device=checked_device(device, scheduler))
    seatings = {name: ((0, number), (number, 0)) for number, name in enumerate(rungs, 1)}
    tallies, faults, thought = dict.fromkeys(rungs, Pairs()), Counter[int](), np.zeros(2)

    def results() -> Placing | None:
        if not (met := {name: pairs for name, pairs in tallies.items() if pairs}):
            return None
        return Placing(
            PROTOCOL if min(map(len, tallies.values())) >= max(whole, deals) else None,
            newcomer.name,
            rules,
            2 * sum(map(len, met.values())),
            *placed(list(met.values()), [rungs[name] for name in met]),
            scores={name: pairs.score() for name, pairs in met.items()},
            intervals={name: pairs.interval() for name, pairs in met.items()},
            anchors={name: rungs[name].elo for name in met},
            seconds_per_move=float(thought[0] / max(1, thought[1])),
            **signature(lineup.agents, faults),
        )

    each = [chunks(lineup, pair, (*_STREAM, pair[0][1]), deals) for pair in seatings.values()]
    jobs = in_turn(each)
    seconds = sum(guess_seconds(lineup, pair, deals) for pair in seatings.values())
    with (
        runner_for(lineup.agents, workers, scheduler) as runner,
        contest(runner, lineup, results, 2 * deals * len(rungs), progress) as played_out,
    ):
        for played in played_out(jobs, seconds):
            if played.thought is None:
                break
            tallies[lineup.agents[played.chunk.seatings[0][1]].name] += Pairs.of(played.by_seat)
            faults += played.faults()
            thought += played.thought[0, 0] + played.thought[1, 1]
    placing = results()
    assert placing
    return placing
