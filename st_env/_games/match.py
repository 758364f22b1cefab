"""A match: several games between two participants who change seats after each."""

import secrets
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from .._core import layout as L
from .._migrations import rules_of_game
from .._rules import Rules, RulesLike, rules_from_data
from .._rules import rules as make_rules
from .._support import Int, Model, checked, generators, whole_number
from ..errors import IllegalMove, PositionError, SchottenError
from ..pickles import pickled_in
from . import scoring
from .game import Game, Outcome, Players
from .position_keys import check_format

MATCH_FORMAT = 1
SEED_BITS = 53  # A seed of our own choosing survives any JSON reader.


class _Record(Model):
    format: Int = MATCH_FORMAT
    rules: Any
    players: Players | None = None
    rounds: Int | None = None
    seed: Int | None = None
    games: Annotated[list[Any], Field(min_length=1, max_length=scoring.MAX_ROUNDS)]


@pickled_in("st_env")
class Match:
    """`rounds` games of ST1 (two by default), or two of ST2 with the roles swapped.

    `player`, `points` and `outcome` speak of participants, who keep their numbers throughout;
    `game` speaks of seats, and `seat` translates. Participant 0 has seat 0 in the first game, which
    is dealt like `Game(rules, seed)`. When a game ends, the next is dealt at once.

    A level ST2 match starts again from no points. If 20 replays are all level too, it is a draw.
    """

    players: tuple[str, str] | None = None
    """The names of participant 0 and participant 1, if you set them or its record had them."""

    def __init__(
        self, rules: RulesLike = "st1", seed: int | None = None, *, rounds: int | None = None
    ) -> None:
        self.rules: Rules = make_rules(rules)
        self.rounds = scoring.match_length(self.rules, rounds)
        self._seed = secrets.randbits(SEED_BITS) if seed is None else whole_number(seed, "a seed", 0)
        self._games: list[Game] = []
        self._outcome: Outcome | None = None
        self._points = self._tie_break = (0, 0)
        self._deal()

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """The match after all the games of a record, each of which is checked. It can be played on."""
        check_format(record, "match record", MATCH_FORMAT)
        data = checked(_Record, record, PositionError, "match record")
        match = cls(rules_from_data(rules_of_game(data.rules, record)), data.seed, rounds=data.rounds)
        for index, entry in enumerate(data.games):
            where = f"match record: game {index + 1}"
            if len(match.games) == index:
                cause = "the match is already over" if match.outcome else f"game {index} is unfinished"
                raise PositionError(f"{where}: {cause}")
            try:
                game = Game.from_record(entry)
            except SchottenError as error:
                raise type(error)(f"{where}: {str(error).removeprefix('record: ')}") from None
            if game.rules != match.rules:
                raise PositionError(f"{where}: its rules are {game.rules}, but the match has {match.rules}")
            match._games[index] = game
        match.players = data.players
        return match

    @property
    def games(self) -> tuple[Game, ...]:
        """Every game dealt so far, those of level attempts included."""
        self._settle()
        return tuple(self._games)

    @property
    def game(self) -> Game:
        """The game in progress; once the match is over, its last."""
        return self.games[-1]

    @property
    def round(self) -> int:
        """Which of the `rounds` games this is, from 1."""
        return (len(self.games) - 1) % self.rounds + 1

    @property
    def replays(self) -> int:
        """How often a level ST2 match has started again."""
        return (len(self.games) - 1) // self.rounds

    @property
    def player(self) -> int:
        """The participant to move."""
        return self.seat(self.game.player)

    @property
    def points(self) -> tuple[int, int]:
        """By participant, from the finished games: points in ST1, games won in ST2."""
        self._settle()
        return self._points

    @property
    def tie_break(self) -> tuple[int, int]:
        """By participant, what his ST2 wins left over: cards in the deck, or intact tiles plus cauldrons."""
        self._settle()
        return self._tie_break

    @property
    def outcome(self) -> Outcome | None:
        """The winning participant, for the reason `points`, `wins`, `deck` or `wall`; a draw is `level`."""
        self._settle()
        return self._outcome

    def seat(self, participant: int) -> int:
        """A participant's seat in `game`. Given a seat, it returns the participant who sits there."""
        return scoring.seat_of(whole_number(participant, "a participant", 0, 1), len(self.games) - 1)

    def legal_moves(self) -> list[str]:
        """The legal moves in `game`."""
        return self.game.legal_moves()

    def play(self, move: str) -> None:
        """Make a move in `game`, or raise `IllegalMove` and change nothing."""
        if self.outcome:
            raise IllegalMove("no move can be played: the match is over")
        self.game.play(move)

    def view(self, participant: int) -> dict[str, Any]:
        """What a participant may know of `game`."""
        return self.game.view(self.seat(participant))

    def record(self) -> dict[str, Any]:
        """Plain JSON data: `format` (1), `rules`, `rounds`, a record for each of the `games`, the `seed` that
        deals those still to come, and any `players`.
        """
        return {
            "format": MATCH_FORMAT,
            "rules": self.rules.to_dict(),
            **({"players": [*self.players]} if self.players else {}),
            "rounds": self.rounds,
            "seed": self._seed,
            "games": [game.record() for game in self.games],
        }

    def copy(self) -> Self:
        """A match that plays on independently from here, with the same deals to come."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(self.__dict__, _games=[game.copy() for game in self._games])
        return twin

    __copy__ = copy

    def __repr__(self) -> str:
        status = self.outcome or f"participant {self.player} to move"
        return (
            f"<Match of {self.rules}, game {self.round} of {self.rounds}, "
            f"{self.points[0]} to {self.points[1]}: {status}>"
        )

    def _deal(self) -> None:
        generator = generators(self._seed, len(self._games) + 1)[-1]
        self._games.append(Game._from_generator(self.rules, generator))

    def _settle(self) -> None:
        """Score a game that has ended. Done on reading, so that moves made on `game` itself count too."""
        if self._outcome or not self._games[-1].outcome:
            return
        replays, earlier = divmod(len(self._games) - 1, self.rounds)
        finals = np.concatenate([game._states for game in self._games[-1 - earlier :]])
        self._points, self._tie_break = (tuple(x.tolist()) for x in scoring.match_scores(self.rules, finals))
        if len(finals) == self.rounds:
            winner = int(scoring.match_winner(self.rules, finals))
            if not scoring.is_replayed(self.rules, winner, replays):
                self._outcome = Outcome(None if winner == L.NONE else winner, self._reason(winner))
                return
            self._points = self._tie_break = (0, 0)
        self._deal()

    def _reason(self, winner: int) -> str:
        if winner == L.NONE:
            return "level"
        if self.rules.game == "st1":
            return "points"
        if self._points[0] != self._points[1]:
            return "wins"
        return "deck" if self._games[-1]._states["winner"][0] == L.ATTACKER else "wall"
