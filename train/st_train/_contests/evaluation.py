"""One agent against another, on paired deals."""

import dataclasses
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any, Literal, Self

import st_env
from st_env import FileError, Rules, SchottenError
from st_env._games import match_length
from st_env._rules import RulesLike
from st_env._support import brief, whole_number
from st_env.pickles import pickled_in

from .._arena import EVALUATION
from .._jobs import checked_device, entered
from .._stats import Interval, Pairs, Sprt
from .common import Signed, contest, prepared_folder, runner_for, signature
from .duels import Lineup, Played, chunks, deals_for, guess_seconds

DEFAULT_GAMES, DEFAULT_SPRT_GAMES = 2000, 100_000
MAX_SAVED_GAMES = 100_000
_SEATINGS = ((0, 1), (1, 0))


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Evaluation(Signed):
    """How `agents[0]` did against `agents[1]`. A draw is half, and intervals are 95%.

    `score_by_seat` is its score as player 0 and as player 1, and `player0_score` that of whoever was player
    0. With `rounds`, each of the `games` is a whole match, and a seat is the one in its first game. `pairs`
    counts the deals on which the first agent scored 0, 0.5, 1, 1.5 and 2.

    `verdict` is that of `sprt`: "high" if the score is above its `low`, "low" if it is below its `high`, or
    None if the games ran out first.
    """

    agents: tuple[str, str]
    rules: Rules
    seed: int
    games: int
    score: float
    interval: Interval
    score_by_seat: tuple[float, float]
    interval_by_seat: tuple[Interval, Interval]
    player0_score: float
    player0_interval: Interval
    pairs: tuple[int, ...]
    rounds: int | None = None
    sprt: Sprt | None = None
    verdict: Literal["low", "high"] | None = None

    @classmethod
    def _of(
        cls, lineup: Lineup, a: int, b: int, pairs: Pairs, faults: Counter[int], sprt: Sprt | None = None
    ) -> Self:
        return cls(
            agents=(lineup.agents[a].name, lineup.agents[b].name),
            rules=lineup.rules,
            seed=lineup.seed,
            games=2 * len(pairs),
            score=pairs.score(),
            interval=pairs.interval(),
            score_by_seat=(pairs.score(0), pairs.score(1)),
            interval_by_seat=(pairs.interval(0), pairs.interval(1)),
            player0_score=pairs.player0().score(),
            player0_interval=pairs.player0().interval(),
            pairs=tuple(pairs.totals.tolist()),
            rounds=lineup.rounds,
            sprt=sprt,
            verdict=sprt._verdict(pairs) if sprt else None,
            **signature(
                [lineup.agents[a], lineup.agents[b]], Counter({0: faults[a], 1: faults[b] * (a != b)})
            ),
        )


def _save(folder: Path, played: Played, deals: int) -> None:
    scores = played.by_seat
    for seat, records in enumerate(played.records):
        for i, record in enumerate(records[:deals]):
            result = ("loss", "draw", "win")[round(2 * scores[seat, i])]
            path = folder / f"deal{played.chunk.start + i + 1:05}-seat{seat}-{result}.json"
            try:
                with open(path, "x", encoding="utf-8") as file:
                    file.write(json.dumps(record) + "\n")
            except OSError as error:
                if not isinstance(error, FileExistsError):
                    path.unlink(missing_ok=True)
                raise FileError(f"cannot write {path}: {error.strerror}") from None


def evaluate(
    a: Any,
    b: Any,
    rules: RulesLike = "st1",
    games: int | None = None,
    seed: int = 0,
    *,
    match: bool = False,
    rounds: int | None = None,
    sprt: Sprt | None = None,
    save_games: str | os.PathLike[str] | None = None,
    move_seconds: float | None = None,
    on_fault: str = "stop",
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    progress: bool = False,
) -> Evaluation:
    """Play `a` against `b`, each deal twice with the seats swapped. Agents are as for `st_agents.load`.

    `games` is 2,000 by default, and an odd number is rounded up; with `sprt` it is the most to play, by
    default 100,000. With `match` it counts whole matches of `rounds` games, and the two matches of a pair
    have the same deals. Memory does not grow with the games.

    `save_games` is a folder for up to 100,000 records, and is refused if it already holds some.
    `deal00007-seat1-loss.json` is the seventh deal, which `a` lost as player 1.

    If a user's bot fails, or takes more than `move_seconds`, `Unfinished` holds the results so far; with
    `on_fault="forfeit"` it loses that game and plays on.

    `workers` is by default every core, if the work is worth it. `scheduler` is the address of a Dask cluster.
    With `device` as `cuda`, or as `auto` where there is a GPU, networks play their large batches on it.
    """
    rules = st_env.rules(rules)
    if rounds is not None and not match:
        raise SchottenError("rounds belong to a match: add --match")
    if not isinstance(sprt, Sprt | None):
        raise SchottenError(f"sprt must be a test such as st_train.Sprt(0.5, 0.55), not {brief(sprt)}")
    deals = deals_for((DEFAULT_SPRT_GAMES if sprt else DEFAULT_GAMES) if games is None else games)
    if save_games is not None and 2 * deals > MAX_SAVED_GAMES:
        raise SchottenError(f"at most {MAX_SAVED_GAMES:,} games can be saved, not {2 * deals:,}")
    seed, length = whole_number(seed, "a seed", 0), match_length(rules, rounds) if match else None
    agents = [entered(each, rules, move_seconds, on_fault) for each in (a, b)]
    lineup = Lineup(rules, agents, seed, length, save_games is not None, checked_device(device, scheduler))
    pairs, faults = Pairs(), Counter[int]()

    def results() -> Evaluation:
        return Evaluation._of(lineup, 0, 1, pairs, faults, sprt)

    with runner_for(lineup.agents, workers, scheduler) as runner:
        folder = prepared_folder(save_games, "deal*-seat*.json")
        jobs = chunks(lineup, _SEATINGS, (EVALUATION,), deals)
        # A sequential test mostly ends within a thousand deals.
        seconds = guess_seconds(lineup, _SEATINGS, min(deals, 1000) if sprt else deals)
        with contest(runner, lineup, lambda: results() if pairs else None, 2 * deals, progress) as played_out:
            for played in played_out(jobs, seconds):
                if played.failure:
                    break
                needed = sprt._needed(pairs, played.by_seat) if sprt else None
                pairs += Pairs.of(played.by_seat[:, :needed])
                faults += played.faults(needed)
                if folder:
                    _save(folder, played, needed or played.chunk.size)
                if needed:
                    break
    return results()
