"""A chunk of games between two agents in fixed seats, and playing it.

A deal and its seeds depend only on its number. So results are the same wherever a chunk is played.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from st_agents import Agent, AgentError
from st_agents._load import Spec
from st_env import Game, Rules
from st_env._core import layout as L
from st_env._games import MATCH_FORMAT, is_replayed, match_winner, seat_of
from st_env._support import generators
from st_env.pickles import pickled_in

from .._arena import Games, play
from .._jobs import seated
from .journal import Journal, Journaled

Record = dict[str, Any]


class Stream(NamedTuple):
    """An endless sequence of generator states: every `stride`-th of one of `generators`, from `offset`."""

    seed: int
    path: tuple[int, ...]
    offset: int = 0
    stride: int = 1

    def numbers(self, start: int, size: int, game: int = 0) -> np.ndarray:
        """Each later `game` of a match has a sequence of its own."""
        path = (*self.path, game) if game else self.path
        found = generators(self.seed, self.stride * size, *path, start=self.stride * start)
        return found[self.offset :: self.stride].copy()


class Watcher(Protocol):
    """Notes what happens in each game of a chunk."""

    def __call__(
        self, live: np.ndarray, before: np.ndarray, actions: np.ndarray, after: np.ndarray
    ) -> None: ...

    def rows(self, last: np.ndarray) -> np.ndarray: ...


class Chunk(NamedTuple):
    """Deals `start` to `start + size`. With `rounds`, each is a whole match."""

    series: str  # The same for all chunks whose games would be, deal for deal.
    name: str  # Of its file.
    rules: Rules
    players: tuple[int | Spec, ...]  # Player 0 and player 1. A number is a place among the engine's agents.
    deals: Stream
    seeds: Stream
    start: int
    size: int
    rounds: int | None = None
    chance: int | None = None  # The seed of a user's bot's global generators. By default, its first game's.
    watcher: Callable[[Rules, int], Watcher] | None = None
    keeps_moves: bool = False


class _Failure(NamedTuple):
    message: str
    record: Record | None


@pickled_in("st_train")
class Failure(_Failure):
    """What a user's bot did wrong, and the record of that game up to the move that it failed to make.

    `traceback` has the frames of its own code, if it raised.
    """

    traceback = ""

    @classmethod
    def _of(cls, error: AgentError) -> Self:
        failure = cls(f"{error}{error.place}", error.record)
        failure.traceback = error._trace
        return failure

    def _as_error(self) -> AgentError:
        error = AgentError(self.message)
        error.record, error._trace = self.record, self.traceback
        return error


class Played(NamedTuple):
    """The n games or matches of a chunk. A side is the player that an agent starts as."""

    scores: np.ndarray  # float64 [n], of side 0.
    forfeited: np.ndarray  # int8 [n]: by which side, or NONE.
    thought: np.ndarray  # float32 [n, 2, 2]: each side's seconds and moves, spread evenly over the chunk.
    lengths: np.ndarray  # int16 [n]: the games of each match, if the moves are kept.
    deals: np.ndarray  # int64 [n, games]
    actions: np.ndarray  # int16 [n, games, moves], filled up with NONE.
    rows: np.ndarray  # [n], from the watcher.

    def part(self, start: int, stop: int | None = None) -> Self:
        return type(self)(*(each[start:stop] for each in self))

    def start_and_actions(self, rules: Rules, index: int, game: int = 0) -> tuple[Game, np.ndarray]:
        actions = self.actions[index, game]
        return Game._from_generator(rules, self.deals[index, game]), actions[actions != L.NONE]

    def record(self, rules: Rules, index: int, names: Sequence[str], rounds: int | None) -> Record:
        games = []
        for number in range(self.lengths[index]):
            game, actions = self.start_and_actions(rules, index, number)
            for action in actions.tolist():
                game._step(action)
            game.players = names[seat_of(0, number)], names[seat_of(1, number)]
            games.append(game.record())
        if rounds is None:
            return games[0]
        match = {"format": MATCH_FORMAT, "rules": rules.to_dict(), "players": [*names], "rounds": rounds}
        return match | {"games": games}


def _played(
    chunk: Chunk,
    scores: np.ndarray,
    forfeited: np.ndarray,
    thought: np.ndarray,
    games: list[tuple[np.ndarray, Games]],
) -> Played:
    """`games` has, for each game of a match, the matches that got so far and their games."""
    games = games if chunk.keeps_moves else []
    moves = max((len(each._actions) for _, each in games), default=0)
    lengths, deals = np.zeros(chunk.size, np.int16), np.zeros((chunk.size, len(games)), np.int64)
    actions = np.full((chunk.size, len(games), moves), L.NONE, np.int16)
    for number, (live, each) in enumerate(games):
        lengths[live], deals[live, number] = number + 1, each.deals
        actions[live, number, : len(each._actions)] = np.transpose(each._actions)
    shares = np.tile(np.float32(thought / chunk.size), (chunk.size, 1, 1))
    return Played(
        scores, forfeited.astype(np.int8), shares, lengths, deals, actions, np.empty((chunk.size, 0))
    )


def _games(chunk: Chunk, agents: list[Agent]) -> Played:
    watcher = chunk.watcher(chunk.rules, chunk.size) if chunk.watcher else None
    deals, seeds = (each.numbers(chunk.start, chunk.size) for each in (chunk.deals, chunk.seeds))
    games = play(chunk.rules, agents, deals, seeds, watcher)
    played = _played(
        chunk, games.player0_scores, games.forfeited, games.thought, [(np.arange(chunk.size), games)]
    )
    return played._replace(rows=watcher.rows(games.states)) if watcher else played


def _matches(chunk: Chunk, agents: list[Agent]) -> Played:
    rules, rounds, kept = chunk.rules, chunk.rounds or 1, []
    winners, live = np.empty(chunk.size, np.int64), np.arange(chunk.size)
    forfeited, thought = np.full(chunk.size, L.NONE), np.zeros((2, 2))
    for replays in itertools.count():
        finals = np.zeros((len(live), rounds), L.STATE)
        for column, number in enumerate(range(replays * rounds, (replays + 1) * rounds)):
            deals, seeds = (
                each.numbers(chunk.start, chunk.size, number) for each in (chunk.deals, chunk.seeds)
            )
            sides = np.array([seat_of(seat, number) for seat in range(2)])
            games = play(rules, [agents[side] for side in sides], deals[live], seeds[live])
            finals[:, column] = games.states
            thought[sides] += games.thought
            kept.append((live, games))
            if (lost := games.forfeited != L.NONE).any():  # It loses the whole match.
                forfeited[live[lost]] = sides[games.forfeited[lost]]
                live, finals = live[~lost], finals[~lost]
                if not len(live):
                    break
        winners[live] = match_winner(rules, finals)
        live = live[is_replayed(rules, winners[live], replays)]
        if not len(live):
            break
    winners = np.where(forfeited == L.NONE, winners, 1 - forfeited)
    return _played(chunk, np.where(winners == L.NONE, 0.5, winners == 0), forfeited, thought, kept)


def specs_of(chunk: Chunk, agents: Sequence[Spec]) -> list[Spec]:
    return [agents[each] if isinstance(each, int) else each for each in chunk.players]


def play_chunk(agents: Sequence[Spec], job: tuple[Chunk, Journal | None]) -> Played | Failure:
    """A user's bot is made anew for each chunk, so it cannot know a deal from the other side."""
    chunk, journal = job
    specs = specs_of(chunk, agents)
    chance = int(chunk.seeds.numbers(chunk.start, 1)[0]) if chunk.chance is None else chunk.chance
    try:
        with seated(specs, chunk.rules, chance) as loaded:
            seats = [
                Journaled(agent, journal, spec.batched) if journal and spec.is_slow else agent
                for spec, agent in zip(specs, loaded, strict=True)
            ]
            played = (_matches if chunk.rounds else _games)(chunk, seats)
    except AgentError as error:
        return Failure._of(error)
    played.thought[..., 0] += np.array([getattr(each, "recalled_seconds", 0) for each in seats]) / chunk.size
    return played
