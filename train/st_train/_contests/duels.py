"""Many deals between the same agents, cut into jobs.

A deal and its seeds depend only on its number, and the cuts only on who plays. So results are the
same wherever the jobs run.
"""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from st_agents import Agent, AgentError
from st_agents._load import Spec
from st_env import Rules
from st_env._core import layout as L
from st_env._games import MATCH_FORMAT, is_replayed, match_winner, seat_of
from st_env._support import generators, whole_number
from st_env.pickles import pickled_in

from .._arena import play
from .._jobs import seated

MAX_GAMES = 10**9
# Deals in a job. Compiled agents need large batches, and slow ones short jobs.
BATCHED_DEALS, USERS_DEALS, SEARCH_DEALS = 512, 32, 4

Record = dict[str, Any]


class Lineup(NamedTuple):
    """What all the jobs share. With `rounds`, every game is a whole match."""

    rules: Rules
    agents: Sequence[Spec]
    seed: int
    rounds: int | None = None
    with_records: bool = False
    device: str = "cpu"


class Chunk(NamedTuple):
    """Deals `start` to `start + size` of a stream, each played by every seating: two agents' numbers."""

    seatings: tuple[tuple[int, int], ...]
    stream: tuple[int, ...]
    start: int
    size: int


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


class _Seating(NamedTuple):
    scores: np.ndarray
    records: list[Record]
    forfeited: np.ndarray
    thought: np.ndarray


class Played(NamedTuple):
    """A chunk's results; after a failure it has none."""

    chunk: Chunk
    scores: np.ndarray  # float64 [seatings, size], of whoever starts as player 0.
    records: list[list[Record]]  # [seatings][size], if they were asked for.
    failure: Failure | None = None
    forfeited: np.ndarray | None = None  # int [seatings, size]: the number of the agent who did, or NONE.
    thought: np.ndarray | None = None  # float64 [seatings, 2, 2]: each side's seconds and moves.

    def faults(self, deals: int | None = None) -> Counter[int]:
        """By agent, in the first `deals`."""
        numbers = () if self.forfeited is None else self.forfeited[:, :deals].ravel().tolist()
        return Counter(number for number in numbers if number != L.NONE)

    @property
    def by_seat(self) -> np.ndarray:
        """float64 [2, size]: the scores of player 0 of the first seating and player 1 of the second."""
        return np.stack([self.scores[0], 1 - self.scores[1]])


def deals_for(games: int, name: str = "games") -> int:
    """Each deal is played twice, so an odd number of games is rounded up."""
    return (whole_number(games, name, 1, MAX_GAMES) + 1) // 2


def chunks(
    lineup: Lineup, seatings: tuple[tuple[int, int], ...], stream: tuple[int, ...], deals: int
) -> Iterator[Chunk]:
    agents = [lineup.agents[number] for seating in seatings for number in seating]
    size = largest = BATCHED_DEALS
    if any(agent.searches for agent in agents):
        size = largest = SEARCH_DEALS
    elif not all(agent.batched for agent in agents):
        size, largest = 1, USERS_DEALS  # A failure costs its whole chunk, so the first ones are small.
    elif any(agent.kind == "user" for agent in agents):
        size = 2 * USERS_DEALS
    start = 0
    while start < deals:
        yield Chunk(seatings, stream, start, min(size, deals - start))
        start, size = start + size, min(2 * size, largest)


def in_turn(pairings: Sequence[Iterator[Chunk]]) -> Iterator[Chunk]:
    """A job of each pairing in turn, so that a contest which ends early has results for all."""
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*pairings)))


def guess_seconds(lineup: Lineup, seatings: tuple[tuple[int, int], ...], deals: int) -> float:
    each = sum(lineup.agents[number].game_seconds for seating in seatings for number in seating)
    return each * deals * (lineup.rounds or 1)


def _player(lineup: Lineup, number: int) -> object:
    agent = lineup.agents[number]  # Two entries of `random` share no move, and two objects may be any two.
    return number if agent.is_bound or (agent.kind, agent.source) == ("bot", "random") else agent.identity


def _draw(lineup: Lineup, chunk: Chunk, seating: int, game: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The deals, and the agents' seeds, for one game of each of a chunk's matches."""
    later, ways = (game,) if game else (), len(chunk.seatings)
    # The same players in the same seats would only repeat their games, so they get other deals.
    players = [[_player(lineup, number) for number in each] for each in chunk.seatings]
    kind = 2 if players[seating] in players[:seating] else 0
    deals = generators(lineup.seed, chunk.size, *chunk.stream, kind, *later, start=chunk.start)
    seeds = generators(lineup.seed, ways * chunk.size, *chunk.stream, 1, *later, start=ways * chunk.start)
    return deals, seeds[seating::ways].copy()


def _games(lineup: Lineup, chunk: Chunk, seating: int, agents: list[Agent]) -> _Seating:
    games = play(lineup.rules, agents, *_draw(lineup, chunk, seating))
    records = [games.game(i).record() for i in range(chunk.size * lineup.with_records)]
    return _Seating(games.player0_scores, records, games.forfeited, games.thought)


def _matches(lineup: Lineup, chunk: Chunk, seating: int, agents: list[Agent]) -> _Seating:
    rules, rounds = lineup.rules, lineup.rounds or 1
    winners, live = np.empty(chunk.size, np.int64), np.arange(chunk.size)
    forfeited, thought = np.full(chunk.size, L.NONE), np.zeros((2, 2))
    records: list[Record] = [
        {"format": MATCH_FORMAT, "rules": rules.to_dict(), "rounds": rounds, "games": []}
        for _ in range(chunk.size * lineup.with_records)
    ]
    for replays in itertools.count():
        finals = np.zeros((len(live), rounds), L.STATE)
        for column, number in enumerate(range(replays * rounds, (replays + 1) * rounds)):
            deals, seeds = _draw(lineup, chunk, seating, number)
            sides = np.array([seat_of(seat, number) for seat in range(2)])
            games = play(rules, [agents[side] for side in sides], deals[live], seeds[live])
            finals[:, column] = games.states
            thought[sides] += games.thought
            for row, match in enumerate(live if records else ()):
                records[match]["games"].append(games.game(row).record())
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
    return _Seating(np.where(winners == L.NONE, 0.5, winners == 0), records, forfeited, thought)


def play_chunk(lineup: Lineup, chunk: Chunk) -> Played:
    results = []
    try:
        for seating, numbers in enumerate(chunk.seatings):
            # A user's bot is made anew for each seating, so it cannot know a deal from the other side.
            seed = int(_draw(lineup, chunk, seating)[1][0])
            specs = [dataclasses.replace(lineup.agents[number], device=lineup.device) for number in numbers]
            with seated(specs, lineup.rules, seed) as agents:
                results.append((_matches if lineup.rounds else _games)(lineup, chunk, seating, agents))
    except AgentError as error:
        return Played(chunk, np.empty((len(chunk.seatings), 0)), [], Failure._of(error))
    scores, records, sides, thought = zip(*results, strict=True)
    forfeited = np.where(
        np.stack(sides) == L.NONE, L.NONE, np.take_along_axis(np.array(chunk.seatings), np.stack(sides), 1)
    )
    return Played(chunk, np.stack(scores), list(records), None, forfeited, np.stack(thought))
