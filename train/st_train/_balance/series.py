"""Games that are summed up together, and the jobs that they are cut into."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from st_env import Rules

from .._engine import Chunk
from .games import BLOCK, ROW, Recorder, streams
from .players import Network, Player, digest, seed_for

Seating = tuple[Player, Player]


@dataclasses.dataclass(frozen=True, eq=False)
class Series:
    """Games that are summed up together: `each` at every seating, on consecutive deals from `first`."""

    arm: str
    rules: Rules
    part: str
    label: str
    seatings: Sequence[Seating]
    each: int
    networks: Sequence[Network] = ()  # If the seatings are every pairing of these.
    first: int = 0
    job: int = BLOCK  # The most games in one.

    @property
    def games(self) -> int:
        return self.each * len(self.seatings)

    @property
    def game_seconds(self) -> float:
        return sum(player.game_seconds for player in self.seatings[0])

    @property
    def members(self) -> list[Player]:
        """Those who play player 0."""
        return list(dict.fromkeys(first for first, _ in self.seatings))

    def against(self, other: Player, part: str, games: int) -> "Series":
        """Each member meets another player, first as player 0 and then as player 1."""
        seatings = [seating for each in self.members for seating in ((each, other), (other, each))]
        each = math.ceil(min(games, self.games) / len(seatings))
        return Series(self.arm, self.rules, part, self.label, seatings, each)

    def stretches(self) -> Iterator["Stretch"]:
        """The jobs, each a few seconds' work within one block of deals."""
        size = min(self.job, BLOCK if self.game_seconds < 2e-3 else 200 if self.game_seconds < 0.1 else 10)
        for seating in range(len(self.seatings)):
            start = self.first + seating * self.each
            end = start + self.each
            while start < end:
                stop = min(end, (start // size + 1) * size)
                yield Stretch(self, seating, start, stop)
                start = stop


class Stretch(NamedTuple):
    series: Series
    seating: int
    start: int
    stop: int

    @property
    def players(self) -> Seating:
        return self.series.seatings[self.seating]

    @property
    def chance(self) -> int:
        return seed_for(self.series.arm, self.series.part, self.series.label)

    def chunk(self, seed: int) -> Chunk:
        """Without its players, which are loaded only to play it."""
        rules, (block, offset) = self.series.rules, divmod(self.start, BLOCK)
        shared = ROW.descr, rules.to_dict(), [player.key for player in self.players], seed
        return Chunk(
            digest(*shared, block, self.chance)[:16],
            digest(*shared, self.start, self.stop, self.chance)[:24],
            rules,
            (),
            *streams(seed, block, self.chance),
            offset,
            self.stop - self.start,
            chance=seed_for(seed, self.start, self.chance),
            watcher=Recorder,
        )
