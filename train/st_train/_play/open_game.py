"""One person against one agent, for a game or a match. Both tables are fronts to this."""

import re
import secrets
from typing import Any, NamedTuple

from st_agents import Agent, AgentError
from st_env import Game, IllegalMove, Match, SchottenError
from st_env._games import GAME_BITS, History, seat_of, views_in
from st_env._rules import COLOUR_LETTERS, TACTICS
from st_env.render import standing

from .records import Contest, Event, games_of, rewound

PERSON = "you"  # His name in a record.
_CARD = re.compile(
    rf"\b([{COLOUR_LETTERS}] ?\d+|\d+ ?[{COLOUR_LETTERS}]|{'|'.join(TACTICS)})\b", re.IGNORECASE
)


class _Earlier(NamedTuple):
    contest: Contest
    events: int


class OpenGame:
    """`person` is his seat in a game, or in the first game of a match.

    A match deals its next game at once, but `game` stays the finished one until `next_game`.
    """

    def __init__(self, contest: Contest, person: int, opponent: Agent) -> None:
        self.contest, moves = rewound(contest)
        self.rules, self.person, self.opponent = contest.rules, person, opponent
        self.contest.players = (opponent.name[:4096], PERSON) if person else (PERSON, opponent.name[:4096])
        self.index = len(games_of(self.contest)) - 1
        self._first_game = secrets.randbits(GAME_BITS)
        self._logs: dict[int, list[Event]] = {}
        self._earlier: list[_Earlier] = []
        for move in moves:
            self.make(move)

    @property
    def game(self) -> Game:
        return games_of(self.contest)[self.index]

    @property
    def seat(self) -> int:
        return seat_of(self.person, self.index)

    @property
    def log(self) -> list[Event]:
        return self._logs.get(self.index, [])

    @property
    def standing(self) -> str | None:
        return standing(self.contest, self.person) if isinstance(self.contest, Match) else None

    @property
    def opponent_to_move(self) -> bool:
        return self.contest.outcome is None and self.contest.player != self.person

    @property
    def has_next_game(self) -> bool:
        return self.index < len(games_of(self.contest)) - 1

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier and self.legal_moves())

    def view(self) -> dict[str, Any]:
        return self.game.view(self.seat)

    def history(self) -> History:
        return self.game.history(self.seat)

    def legal_moves(self) -> list[str]:
        """The person's own: the opponent's would give away its hand."""
        return self.game.legal_moves() if self.game.player == self.seat else []

    def check_turn(self) -> None:
        if not self.legal_moves():
            raise IllegalMove("the game is over" if self.game.outcome else "it is not your move")

    def play(self, move: str) -> None:
        """Make a move for the person."""
        self.check_turn()
        self.make(move)

    def think(self) -> str:
        """The opponent's next move. It changes nothing, so the table can be read meanwhile."""
        games = games_of(self.contest)
        views = views_in(games[-1:], self._first_game + len(games), self.opponent.needs_history)
        try:
            return self.rules.move(self.opponent.act(views)[0])
        except AgentError as error:
            cause = _CARD.sub("??", str(error).removeprefix(self.opponent.name))
            cause = re.sub(r"(?<=played action )\d+", "??", cause)
            raise AgentError(self.opponent.name + cause) from None

    def make(self, move: str) -> None:
        """Make a move for whoever is to move."""
        games = games_of(self.contest)
        game, index = games[-1], len(games) - 1
        event, log = Event.of(game, move, seat_of(self.person, index)), self._logs.setdefault(index, [])
        if event.mine and game.position()["turn"]["phase"] == "play":
            self._earlier.append(_Earlier(self.contest.copy(), len(log)))
        game.play(move)
        log.append(event)
        if game.outcome:
            self._earlier.clear()

    def undo(self) -> None:
        """Take back the person's last card, retreat or cauldron, and all that came after it."""
        if not self.can_undo:
            raise SchottenError("there is no move of yours to take back in this game")
        self.contest, events = self._earlier.pop()
        del self.log[events:]

    def next_game(self) -> None:
        if not self.has_next_game:
            raise SchottenError("there is no next game")
        self.index += 1
