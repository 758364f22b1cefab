"""One agent against another, on paired deals."""

import dataclasses
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import st_env
from st_env import FileError, Rules, SchottenError
from st_env._games import match_length
from st_env._rules import RulesLike
from st_env._support import brief, going_on_with, whole_number
from st_env.pickles import pickled_in

from .._arena import EVALUATION
from .._jobs import entered, versions_in_use
from .._stats import LEAST_SAMPLES, Interval, Pairs, Sprt, mean_with_interval, without_luck
from .contest import Contest, Means
from .folder import prepared_folder, versions_of_contest
from .pairings import Deals, Lineup, Pairing, deals_for, guess_seconds
from .results import Signed, signature

DEFAULT_GAMES, DEFAULT_SPRT_GAMES = 2000, 100_000
MAX_SAVED_GAMES = 100_000
_SEATINGS = ((0, 1), (1, 0))


@pickled_in("st_train")
class WithoutLuck(NamedTuple):
    """Unbiased estimates of an evaluation's scores, with narrower intervals, from judging the moves.

    `reference` is the agent whose rollouts judged them, for about `seconds` a game.
    """

    score: float
    interval: Interval
    player0_score: float
    player0_interval: Interval
    reference: str
    seconds: float


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Evaluation(Signed):
    """How `agents[0]` did against `agents[1]`. A draw is half, and intervals are 95%.

    `score_by_seat` is its score as player 0 and as player 1, and `player0_score` that of whoever was player
    0. With `rounds`, each of the `games` is a whole match, and a seat is the one in its first game. `pairs`
    counts the deals on which the first agent scored 0, 0.5, 1, 1.5 and 2.

    `verdict` is that of `sprt`: "high" if the score is above its `low`, "low" if it is below its `high`, or
    None if the games ran out first.

    `without_luck` is None unless the games were judged. `seconds_per_move` is each agent's, by the clock.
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
    without_luck: WithoutLuck | None = dataclasses.field(default=None, compare=False)
    seconds_per_move: tuple[float, float] | None = dataclasses.field(default=None, compare=False)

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


def _save(folder: Path, lineup: Lineup, deals: Deals) -> None:
    for seat, (seating, played) in enumerate(zip(_SEATINGS, deals.played, strict=True)):
        names = [lineup.agents[number].name for number in seating]
        for i, score in enumerate(deals.by_seat[seat]):
            record = played.record(lineup.rules, i, names, lineup.rounds)
            path = (
                folder
                / f"deal{deals.start + i + 1:05}-seat{seat}-{('loss', 'draw', 'win')[round(2 * score)]}.json"
            )
            if path.is_file() and path.read_bytes().strip() == json.dumps(record).encode():
                continue  # The command that this one goes on from has saved it.
            try:
                with open(path, "x", encoding="utf-8") as file:
                    file.write(json.dumps(record) + "\n")
            except OSError as error:
                if not isinstance(error, FileExistsError):
                    path.unlink(missing_ok=True)
                raise FileError(f"cannot write {path}: {error.strerror}") from None


def _judged(contest: Contest, pairing: Pairing) -> WithoutLuck | None:
    if pairing.stop < LEAST_SAMPLES or not (judging := contest.judging((0, 1))):
        return None
    scores, luck = contest.judged({pairing.stream: judging})[pairing.stream]
    of_first = without_luck((scores[0] + 1 - scores[1]) / 2, (luck[0] - luck[1]) / 2)
    of_player0 = without_luck(scores.mean(0), luck.mean(0))
    figures = *mean_with_interval(of_first), *mean_with_interval(of_player0)
    return WithoutLuck(*figures, judging.reference.name, judging.seconds)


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
    out: str | os.PathLike[str] | None = None,
    save_games: str | os.PathLike[str] | None = None,
    judge_seconds: float | None = None,
    move_seconds: float | None = None,
    on_fault: str = "stop",
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "cpu",
    concurrency: int | None = None,
    progress: bool = False,
) -> Evaluation:
    """Play `a` against `b`, each deal twice with the seats swapped. Agents are as for `st_agents.load`.

    `games` is 2,000 by default, and an odd number is rounded up; with `sprt` it is the most to play, by
    default 100,000. With `match` it counts whole matches of `rounds` games, and the two matches of a pair
    have the same deals. Memory does not grow with the games.

    `out` is a folder that keeps the games as they are played, and gets `eval.json`. The same call goes on
    from there, also with more `games`.

    `judge_seconds` is about how long to judge each game, for a score without luck. By default that is done
    only for slow agents, and takes no longer than their games did. Matches and sequential tests have none.

    `save_games` is a folder for up to 100,000 records, and is refused if it already holds some.
    `deal00007-seat1-loss.json` is the seventh deal, which `a` lost as player 1.

    If a user's bot fails, or takes more than `move_seconds`, `Unfinished` holds the results so far; with
    `on_fault="forfeit"` it loses that game and plays on.

    `workers` is by default every core, if the work is worth it. `scheduler` is the address of a Dask cluster.
    With `device` as `cuda`, or as `auto` where there is a GPU, networks play their large batches on it.
    With `concurrency`, so many games of a bot with `choose`, or of a program, are played at a time.
    """
    if rounds is not None and not match:
        raise SchottenError("rounds belong to a match: add --match")
    if not isinstance(sprt, Sprt | None):
        raise SchottenError(f"sprt must be a test such as st_train.Sprt(0.5, 0.55), not {brief(sprt)}")
    deals = deals_for((DEFAULT_SPRT_GAMES if sprt else DEFAULT_GAMES) if games is None else games)
    if save_games is not None and 2 * deals > MAX_SAVED_GAMES:
        raise SchottenError(f"at most {MAX_SAVED_GAMES:,} games can be saved, not {2 * deals:,}")
    if judge_seconds and (match or sprt):
        raise SchottenError("matches and sequential tests are not judged: leave out --judge-seconds")
    means = Means(workers, scheduler, device, concurrency, 0 if sprt else judge_seconds, progress)
    with going_on_with(versions_of_contest(out)):
        rules, versions = st_env.rules(rules), versions_in_use()
        seed, length = whole_number(seed, "a seed", 0), match_length(rules, rounds) if match else None
        lineup = Lineup(
            rules, [entered(each, rules, move_seconds, on_fault) for each in (a, b)], seed, length
        )
    contest, pairing = (
        Contest(lineup, means, save_games is not None),
        Pairing(_SEATINGS, (EVALUATION,), deals),
    )
    pairs, faults, judged = Pairs(), Counter[int](), None

    def results() -> Evaluation | None:
        if not pairs:
            return None
        seconds = contest.seconds_per_move(0), contest.seconds_per_move(1)
        found = Evaluation._of(lineup, 0, 1, pairs, faults, sprt)
        return dataclasses.replace(found, without_luck=judged, seconds_per_move=seconds)

    goes_on = bool(versions_of_contest(out))
    folder = prepared_folder(save_games, *(() if goes_on else ("deal*-seat*.json",)))
    with contest.running("eval", out, versions, results):
        # A sequential test mostly ends within a thousand deals.
        seconds = guess_seconds(lineup, pairing._replace(stop=min(deals, 1000))) if sprt else None
        for played in contest.play([pairing], seconds):
            needed = sprt._needed(pairs, played.by_seat) if sprt else None
            played = played.first(needed)
            pairs, faults = pairs + Pairs.of(played.by_seat), faults + played.faults
            if folder:
                _save(folder, lineup, played)
            if needed:
                break
        judged = _judged(contest, pairing)
    return contest.results
