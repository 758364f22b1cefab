"""One game, with moves as text."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from .._core import layout as L
from .._core import loops
from .._migrations import pickled_states, rules_of_game
from .._rules import Rules, RulesLike, codebook, rules_from_data
from .._rules import rules as make_rules
from .._support import Int, Model, checked, generators, whole_number
from ..errors import IllegalMove, PositionError
from ..pickles import pickled_in
from .fields import copied
from .histories import History, replayed, spelled
from .position import describe
from .position_keys import Cards, check_format
from .position_reader import card_numbers, read_position, read_view
from .refusals import refusal
from .states import legal_actions, views_of

RECORD_FORMAT = 1
MAX_RECORD_MOVES = 5000
_DECK_KEYS = ("deck", "tactic_deck")


@pickled_in("st_env")
class Outcome(NamedTuple):
    """How a game ended. `winner` is None in a draw."""

    winner: int | None
    reason: str


class _Decks(Model):
    deck: Cards | None = None
    tactic_deck: Cards | None = None


Players = tuple[Annotated[str, Field(max_length=4096)], Annotated[str, Field(max_length=4096)]]


class _Record(_Decks):
    format: Int = RECORD_FORMAT
    rules: Any
    players: Players | None = None
    position: Any = None
    moves: Annotated[list[str], Field(max_length=MAX_RECORD_MOVES)]


@pickled_in("st_env")
class Game:
    """One game on the same core as `Batch`.

    `rules` is whatever `st_env.rules` takes. `seed` fixes the deal, which is otherwise unpredictable. `deck`
    and `tactic_deck` instead give whole decks, top first, before the deal; one that is left out is shuffled.

    `copy.deepcopy` and `pickle` work at any point of a turn. In a notebook a game draws itself, with both
    hands.
    """

    rules: Rules
    players: tuple[str, str] | None = None
    """The names of player 0 and player 1, if you set them or its record had them."""
    _states: np.ndarray  # STATE [1].
    _origin: np.ndarray  # The same before the deal, or as loaded if `_composed`.
    _composed: bool
    _actions: list[int]

    def __init__(
        self,
        rules: RulesLike = "st1",
        seed: int | None = None,
        *,
        deck: Sequence[str] | None = None,
        tactic_deck: Sequence[str] | None = None,
    ) -> None:
        decks = None
        if deck is not None or tactic_deck is not None:
            decks = checked(_Decks, {"deck": deck, "tactic_deck": tactic_deck}, PositionError, "decks")
        self._deal(make_rules(rules), generators(seed, 1)[0], decks)

    def _adopt(self, rules: Rules, states: np.ndarray, composed: bool) -> None:
        self.rules, self._record = rules, codebook(rules).record
        self._states, self._origin, self._composed = states, copied(states), composed
        self._actions = []

    def _deal(self, rules: Rules, generator: int, decks: _Decks | None = None) -> None:
        states = np.zeros(1, L.STATE)
        states["rng"] = generator
        loops.shuffle_decks(codebook(rules).record, states)
        for kind, key in enumerate(_DECK_KEYS):
            if decks is not None and getattr(decks, key) is not None:
                cards = _whole_deck(rules, kind, getattr(decks, key))
                states["deck"][0, kind, : len(cards)] = cards[::-1]
        self._adopt(rules, states, composed=False)
        loops.start_games(self._record, states, True)

    @classmethod
    def _from_generator(cls, rules: Rules, generator: int) -> Self:
        """The game that a record with this generator state is dealt."""
        game = cls.__new__(cls)
        game._deal(rules, generator)
        return game

    @classmethod
    def _from_states(cls, rules: Rules, states: np.ndarray) -> Self:
        game = cls.__new__(cls)
        game._adopt(rules, states, composed=True)
        return game

    @classmethod
    def from_position(cls, position: dict[str, Any]) -> Self:
        """The game at any consistent position. An automatic claim that is due there is made at once."""
        return cls._from_states(*read_position(position))

    @classmethod
    def from_view(cls, view: dict[str, Any], seed: int | None = None) -> Self:
        """A game that agrees with a view. The hidden cards are dealt uniformly, respecting their backs."""
        rules, states, _ = read_view(view, generators(seed, 1))
        return cls._from_states(rules, states)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        """The game after all the moves of a record, each of which is checked."""
        check_format(record, "record", RECORD_FORMAT)
        data = checked(_Record, record, PositionError, "record")
        rules = rules_from_data(rules_of_game(data.rules, record))
        if (data.position is None) == (data.deck is None):
            raise PositionError("record: it must start from either a 'deck' or a 'position'")
        if data.position is not None and data.tactic_deck is not None:
            raise PositionError("record: a 'tactic_deck' goes with a 'deck', not with a 'position'")
        if data.position is None:
            game = cls(rules, 0, deck=data.deck, tactic_deck=data.tactic_deck or [])
        else:
            game = cls.from_position(data.position)
            if game.rules != rules:
                raise PositionError(
                    f"record: its rules are {rules}, but those of its position are {game.rules}"
                )
        for number, move in enumerate(data.moves, 1):
            try:
                game.play(move)
            except IllegalMove as error:
                raise IllegalMove(f"record: move {number}: {error}") from None
        game.players = data.players
        return game

    @property
    def player(self) -> int:
        """The player to move; once the game is over, the one whose turn it was."""
        return int(self._states["player"][0])

    @property
    def outcome(self) -> Outcome | None:
        """None until the game is over."""
        if self._states["phase"][0] != L.OVER:
            return None
        state = self._states[0]
        return Outcome(
            None if state["winner"] == L.NONE else int(state["winner"]), L.REASON_NAMES[state["reason"]]
        )

    def legal_moves(self) -> list[str]:
        """The moves as text, in the order of their action numbers. There are none after the end."""
        texts = codebook(self.rules).texts
        return [texts[action] for action in legal_actions(self._states[0])]

    def play(self, move: str) -> None:
        """Make a move, or raise `IllegalMove` and change nothing."""
        self._step(self.rules.action(move))

    def _step(self, action: int) -> int:
        """Play an action number in range. Returns the next player, or 2 if the game is over."""
        result = loops.try_move(self._record, self._states, action)
        if result == L.NONE:
            raise IllegalMove(refusal(self.rules, self._states[0], action))
        self._actions.append(action)
        return result

    def position(self) -> dict[str, Any]:
        """Everything about the game, as plain JSON data."""
        return describe(self.rules, self._states[0])

    def view(self, player: int) -> dict[str, Any]:
        """The position with every card that `player` may not know replaced by None."""
        viewer = whole_number(player, "a player", 0, 1)
        return describe(self.rules, views_of(self.rules, self._states, viewer=viewer)[0])

    def history(self, viewer: int) -> History:
        """The game so far as `viewer` saw it: `[player, event]`, oldest first, with no card hidden from him.

        It starts where `record` does: at the deal, or at the position that the game was loaded from.
        """
        return spelled(self.rules, self._entries(whole_number(viewer, "a player", 0, 1))[0])

    def _entries(self, viewer: int) -> np.ndarray:
        start = copied(self._origin)
        if not self._composed:
            loops.start_games(self._record, start, True)
        return replayed(self.rules, start, self._actions, viewer)

    def record(self) -> dict[str, Any]:
        """The rules, any `players`, the deal (or the position that it was loaded from) and the moves."""
        start = describe(self.rules, self._origin[0])
        book = codebook(self.rules)
        origin = (
            {"position": start} if self._composed else {key: start[key] for key in _DECK_KEYS if key in start}
        )
        moves = [book.texts[action] for action in self._actions]
        named = {"players": [*self.players]} if self.players else {}
        return {"format": RECORD_FORMAT, "rules": self.rules.to_dict(), **named, **origin, "moves": moves}

    def copy(self) -> Self:
        """A game that plays on independently from here."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(self.__dict__, _states=copied(self._states), _actions=self._actions.copy())
        return twin

    __copy__ = copy

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _record=codebook(state["rules"]).record)  # Its layout is not stored.
        self._states, self._origin = pickled_states(self._states), pickled_states(self._origin)

    def __repr__(self) -> str:
        status = self.outcome or f"player {self.player} to move"
        return f"<Game of {self.rules} after {len(self._actions)} moves: {status}>"


def _whole_deck(rules: Rules, kind: int, names: list[str]) -> list[int]:
    key, book = _DECK_KEYS[kind], codebook(rules)
    cards = card_numbers(rules, names, key)
    wanted = Counter(card for card in book.names if book.by_back[kind] >> card & 1)
    for fault, wrong in (("has too many of", Counter(cards) - wanted), ("lacks", wanted - Counter(cards))):
        if wrong:
            raise PositionError(f"{key} {fault}: {', '.join(book.names[card] for card in wrong)}")
    return cards
