"""Judging many games, and summing up each player's losses."""

import dataclasses
import functools
import math
import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from st_agents._load import Spec, parse
from st_env import FileError, Game, SchottenError, __version__
from st_env.pickles import pickled_in

from .._contests import plain
from .._engine import meter
from .._jobs import Runner, entered, seated
from .._judge import Turn, review_game
from .._play import DEFAULT_AGENT, rewound, safe_viewer
from .._stats import Interval, t_score, z_score
from .reading import Found, games_under

PHASES = ("opening", "middle", "ending")  # Each has a third of the deck.
MOST_MISTAKES = 100
_SECONDS_FOR_A_GAME = 1


@pickled_in("st_train")
class Loss(NamedTuple):
    loss: float
    loss_interval: Interval


@pickled_in("st_train")
class PlayerReview(NamedTuple):
    """The points that he lost in a game, where a win is 100, in all and in each phase.

    A player who is stronger than the judge has a loss below 0. The 95% interval is over his `games`, or for
    one game over the deals that were tried.
    """

    games: int
    loss: float
    loss_interval: Interval
    by_phase: dict[str, Loss]


@pickled_in("st_train")
class Mistake(NamedTuple):
    """A turn that began with this `move` of this `game` of a file, both counted from 1, and what it lost."""

    file: str
    game: int
    move: int
    player: str
    played: list[str]
    better: list[str]
    loss: float


@pickled_in("st_train")
@dataclasses.dataclass(frozen=True)
class Review:
    """`mistakes` are the largest 100 clear ones, and `passed_over` says why each such file was."""

    judge: str
    games: int
    players: dict[str, PlayerReview]
    mistakes: list[Mistake]
    passed_over: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        """As plain JSON data."""
        return {"format": 1, "version": __version__, **plain(self)}


def _turns(job: tuple[Spec, Game]) -> list[Turn]:
    judge, game = job
    start, moves = rewound(game)
    assert isinstance(start, Game)
    games = [start]
    for move in moves:
        games.append(games[-1].copy())
        games[-1].play(move)
    with seated([judge], game.rules, 0) as (agent,):
        return review_game(agent, games, safe_viewer(game)).turns


def _by_phase(game: Game, turns: list[Turn]) -> np.ndarray:
    """[phases, 2]: the points lost, and their variance."""
    deck, sums = len(Game(game.rules, 0).position()["deck"]), np.zeros((len(PHASES), 2))
    for turn in turns:
        phase = len(PHASES) - 1 - min(len(PHASES) - 1, len(PHASES) * turn.deck_size // (deck + 1))
        sums[phase] += 100 * turn.loss, (100 * turn.error) ** 2
    return sums


def _loss(games: np.ndarray) -> Loss:
    """From [games, 2]."""
    mean, count = float(games[:, 0].mean()), len(games)
    margin = z_score() * math.sqrt(games[:, 1].sum()) / count
    if count > 1:
        margin = max(margin, t_score(count - 1) * float(games[:, 0].std(ddof=1)) / math.sqrt(count))
    return Loss(mean, Interval(mean - margin, mean + margin))


def _player(games: np.ndarray) -> PlayerReview:
    by_phase = {phase: _loss(games[:, place]) for place, phase in enumerate(PHASES)}
    return PlayerReview(len(games), *_loss(games.sum(1)), by_phase)


def review(
    paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    judge: Any = DEFAULT_AGENT,
    workers: int | None = None,
    progress: bool = False,
) -> Review:
    """Judge every turn in these records, or folders of them, against the turn that `judge` would have made.

    The judge is a network or a built-in bot that does not search. A file in a folder that is no record is
    named and passed over. Of an unfinished game, only the turns of the player to move are judged, so that it
    keeps its secrets.
    """
    if (spec := parse(judge)).is_slow:
        raise SchottenError(f"{spec.name} is too slow to judge: a game takes thousands of its moves")
    passed_over: dict[str, str] = {}
    given = [Path(each) for each in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not (found := list[Found](games_under(given, passed_over))):
        raise FileError(
            f"there is no record with a move in {', '.join(map(str, given))}; eval --save-games writes some"
        )
    judge_for = functools.cache(lambda rules: entered(spec, rules))
    jobs = [(judge_for(each.game.rules), each.game) for each in found]

    judged: dict[int, list[Turn]] = {}
    with Runner(workers) as runner, meter(progress) as start:
        advance = start("Games", len(found), 0)
        for number, turns in runner.map(_turns, jobs, seconds=_SECONDS_FOR_A_GAME * len(found)):
            judged[number] = turns
            advance(1)

    losses, mistakes = defaultdict[str, list[np.ndarray]](list), []
    for number, each in enumerate(found):
        for player, name in enumerate(each.names):
            if own := [turn for turn in judged[number] if turn.player == player]:
                losses[name].append(_by_phase(each.game, own))
            mistakes += [
                Mistake(
                    each.file, each.number, turn.start + 1, name, turn.played, turn.better, 100 * turn.loss
                )
                for turn in own
                if turn.is_mistake
            ]
    players = {name: _player(np.array(games)) for name, games in losses.items()}
    worst = sorted(mistakes, key=lambda mistake: -mistake.loss)[:MOST_MISTAKES]
    return Review(spec.name, len(found), players, worst, passed_over)
