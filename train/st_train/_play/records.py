"""Records of games and of matches, read alike and walked through move by move."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from st_env import Game, Match, PositionError
from st_env._support import whole_number, word
from st_env.render import story

Contest = Game | Match


class Event(NamedTuple):
    """A move, in words that the person may hear."""

    mine: bool
    told: list[str]
    claims: dict[str, bool]  # Those sentences that tell of a claim, and whether it was the person's.

    @classmethod
    def of(cls, game: Game, move: str, viewer: int | None) -> Self:
        """An onlooker stands behind player 0."""
        told, seat = story(game, move, viewer), viewer or 0
        return cls(
            game.player == seat, [*told], {text: p == seat for text, p in told.items() if p is not None}
        )


class Frame(NamedTuple):
    """A game after a move. The first frame of a game has no move."""

    game: Game
    move: str | None
    mover: int | None
    told: list[str]
    secret: bool = False  # The move names a card that the viewer may not know.
    claims: Mapping[str, bool] = {}  # As for an `Event`.

    @property
    def label(self) -> str | None:
        return "pick ??" if self.secret else self.move


def keys_of(data: Any) -> set[str]:
    return {word(key) for key in data} if isinstance(data, Mapping) else set()


def from_record(data: Any) -> Contest:
    if "lanes" in keys_of(data):
        raise PositionError("this is a position or a view, not a record: it has no deal and no moves")
    return Match.from_record(data) if "games" in keys_of(data) else Game.from_record(data)


def games_of(contest: Contest) -> tuple[Game, ...]:
    return contest.games if isinstance(contest, Match) else (contest,)


def numbered_game(contest: Contest, number: int) -> Game:
    games = games_of(contest)
    return games[whole_number(number, "the number of a game in this record", 1, len(games)) - 1]


def rewound(contest: Contest) -> tuple[Contest, list[str]]:
    """A copy with its last game back at the start, and the moves that were made in that game."""
    record = contest.record()
    last = record["games"][-1] if isinstance(contest, Match) else record
    moves, last["moves"] = last["moves"], []
    return from_record(record), moves


def safe_viewer(game: Game) -> int | None:
    """Whose eyes to use. An unfinished game may be resumed by its player to move, so it keeps its secrets."""
    return None if game.outcome else game.player


def frames(game: Game, viewer: int | None) -> list[Frame]:
    start, moves = rewound(game)
    assert isinstance(start, Game)
    walked = [Frame(start, None, None, [])]
    for move in moves:
        before = walked[-1].game
        after = before.copy()
        after.play(move)
        secret = viewer not in (None, before.player) and before.position()["turn"]["phase"] == "put_back"
        _, told, claims = Event.of(before, move, viewer)
        walked.append(Frame(after, move, before.player, told, secret, claims))
    return walked


def seen_by(game: Game, viewer: int | None) -> dict[str, Any]:
    return game.position() if viewer is None else game.view(viewer)
