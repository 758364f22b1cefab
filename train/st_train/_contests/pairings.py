"""Who meets whom on which deals, and cutting that into chunks."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from st_agents._code import fingerprint, sha256
from st_agents._load import Spec
from st_agents._search import LARGE_BUDGET
from st_env import Rules
from st_env._core import layout as L
from st_env._support import whole_number

from .._engine import Chunk, Played, Stream

MAX_GAMES = 10**9
# Deals in a job. Compiled agents need large batches, and slow ones short jobs.
BATCHED_DEALS, USERS_DEALS, SEARCH_DEALS, SMALL_SEARCH_DEALS = 512, 32, 4, 16


def identity_of(agent: Spec) -> list[Any]:
    """As JSON data. An object that cannot be pickled is known by the code of its class."""
    bound = agent.code.bound if agent.code and agent.is_bound else None
    own = [] if bound is None else [fingerprint(bound if isinstance(bound, type) else type(bound))]
    return json.loads(json.dumps([*agent.identity, *own]))


class Lineup(NamedTuple):
    """What all the games of a contest share. With `rounds`, every game is a whole match."""

    rules: Rules
    agents: Sequence[Spec]
    seed: int
    rounds: int | None = None


class Pairing(NamedTuple):
    """Deals `start` to `stop` of a stream, each played by every seating: two agents' numbers."""

    seatings: tuple[tuple[int, int], ...]
    stream: tuple[int, ...]
    stop: int
    start: int = 0

    @property
    def games(self) -> int:
        return len(self.seatings) * (self.stop - self.start)


class Deals(NamedTuple):
    """Some deals of a pairing, from number `start` on, as each of its seatings played them."""

    pairing: Pairing
    start: int
    played: tuple[Played, ...]

    @property
    def scores(self) -> np.ndarray:
        """float64 [seatings, deals], of whoever starts as player 0."""
        return np.stack([each.scores for each in self.played])

    @property
    def by_seat(self) -> np.ndarray:
        """float64 [2, deals]: the scores of player 0 of the first seating and player 1 of the second."""
        return np.stack([self.played[0].scores, 1 - self.played[1].scores])

    def first(self, count: int | None) -> "Deals":
        return self._replace(played=tuple(each.part(0, count) for each in self.played))

    @property
    def faults(self) -> Counter[int]:
        """By agent."""
        sides = zip(self.pairing.seatings, self.played, strict=True)
        return Counter(
            seating[side] for seating, each in sides for side in each.forfeited[each.forfeited != L.NONE]
        )

    def thought(self, agents: int) -> np.ndarray:
        """float64 [agents, 2]: the seconds that each took, and its moves."""
        total = np.zeros((agents, 2))
        for seating, each in zip(self.pairing.seatings, self.played, strict=True):
            np.add.at(total, list(seating), each.thought.sum(0))
        return total


def deals_for(games: int, name: str = "games") -> int:
    """Each deal is played twice, so an odd number of games is rounded up."""
    return (whole_number(games, name, 1, MAX_GAMES) + 1) // 2


def guess_seconds(lineup: Lineup, pairing: Pairing) -> float:
    each = sum(lineup.agents[number].game_seconds for seating in pairing.seatings for number in seating)
    return each * (pairing.stop - pairing.start) * (lineup.rounds or 1)


def _player(lineup: Lineup, number: int) -> object:
    agent = lineup.agents[number]  # Two entries of `random` share no move, and two objects may be any two.
    return number if agent.is_bound or (agent.kind, agent.source) == ("bot", "random") else agent.identity


def whole_chunks(lineup: Lineup, pairing: Pairing, keeps_moves: bool) -> list[Chunk]:
    """One for each seating, with all of the pairing's deals."""
    players, chunks = [[_player(lineup, number) for number in each] for each in pairing.seatings], []
    for place, seating in enumerate(pairing.seatings):
        # The same players in the same seats would only repeat their games, so they get other deals.
        deals = Stream(lineup.seed, (*pairing.stream, 2 if players[place] in players[:place] else 0))
        seeds = Stream(lineup.seed, (*pairing.stream, 1), place, len(pairing.seatings))
        identities = [identity_of(lineup.agents[number]) for number in seating]
        series = sha256(
            json.dumps([lineup.rules.to_dict(), identities, deals, seeds, lineup.rounds]).encode()
        )[:16]
        size = pairing.stop - pairing.start
        whole = Chunk(series, "", lineup.rules, seating, deals, seeds, pairing.start, size, lineup.rounds)
        chunks.append(whole._replace(keeps_moves=keeps_moves))
    return chunks


def sizes(lineup: Lineup, pairing: Pairing, is_concurrent: bool) -> tuple[int, int]:
    """Of the first chunk, and of the largest. They depend only on who plays, and never on the workers."""
    agents = [lineup.agents[number] for seating in pairing.seatings for number in seating]
    if is_concurrent:
        return 1, 1
    if searches := [agent for agent in agents if agent.searches]:
        are_small = all(
            each.search_edition and (each.budget or LARGE_BUDGET) < LARGE_BUDGET for each in searches
        )
        return SEARCH_DEALS, SMALL_SEARCH_DEALS if are_small else SEARCH_DEALS
    if not all(agent.batched for agent in agents):
        return 1, USERS_DEALS  # A failure costs its whole chunk, so the first ones are small.
    return 2 * USERS_DEALS if any(agent.kind == "user" for agent in agents) else BATCHED_DEALS, BATCHED_DEALS


def cut(whole: Chunk, size: int, largest: int, stored: Mapping[int, int]) -> Iterator[Chunk]:
    """Chunks that double in size, around those that are `stored`, whose sizes are given by their starts."""
    start, stop, later = whole.start, whole.start + whole.size, sorted(stored, reverse=True)
    while start < stop:
        while later and later[-1] <= start:
            later.pop()
        in_file = stored.get(start) or min(size, stop - start, later[-1] - start if later else size)
        yield whole._replace(
            name=f"{whole.series}-{start}-{in_file}", start=start, size=min(in_file, stop - start)
        )
        start, size = start + in_file, min(2 * size, largest)


def in_turn(sequences: Sequence[Iterator[Chunk]]) -> Iterator[Chunk]:
    """One of each in turn, so that a contest which ends early has results for all its pairings."""
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*sequences)))
