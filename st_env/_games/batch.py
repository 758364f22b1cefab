"""Many games at once, with moves as action numbers."""

from typing import Any, Self

import numpy as np

from .._core import layout as L
from .._core import threaded
from .._rules import RulesLike, codebook
from .._rules import rules as make_rules
from .._support import generators, whole_number
from ..errors import IllegalMove
from .game import Game
from .refusals import refusal
from .states import deal, take

MAX_BATCH = 1 << 22
MAX_THREADS = 256


class Batch:
    """`size` games that move in step. A game that ends is dealt anew within the same step.

    No later step alters an array that has come out. Each game has its own
    generator: its course depends on the seed and its place, never on `size` or `threads`.
    """

    def __init__(
        self, rules: RulesLike = "st1", size: int = 4096, seed: int | None = None, *, threads: int = 1
    ) -> None:
        self.rules = make_rules(rules)
        self.size = whole_number(size, "size", 1, MAX_BATCH)
        self._parts = min(whole_number(threads, "threads", 1, MAX_THREADS), self.size)
        self._record = codebook(self.rules).record
        self._num_actions = self.rules.num_actions
        self._states = deal(self.rules, generators(seed, self.size))
        self._choices = generators(seed, self.size, 1)
        self._mask: np.ndarray | None = None

    def __len__(self) -> int:
        return self.size

    def __copy__(self) -> Self:
        """Games are changed in place, so even a shallow copy needs its own."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(
            self.__dict__, _states=take(self._states), _choices=self._choices.copy(), _mask=None
        )
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _record=codebook(state["rules"]).record)  # Its layout is not stored.

    @property
    def player(self) -> np.ndarray:
        """int8 [size]: who is to move."""
        return self._states["player"].astype(np.int8)

    @property
    def mask(self) -> np.ndarray:
        """int8 [size, num_actions]: 1 at each legal action. The same array until the next step."""
        if self._mask is None:
            mask = np.empty((self.size, self._num_actions), np.int8)
            threaded.run("write_masks", self._parts, self._states, mask)
            self._mask = mask
        return self._mask

    def observe(self) -> np.ndarray:
        """int8 [size, observation size]: what the player to move may know."""
        out = np.empty((self.size, codebook(self.rules).observation_size), np.int8)
        threaded.run("write_observations", self._parts, self._record, self._states, L.NONE, out)
        return out

    def random_actions(self) -> np.ndarray:
        """int64 [size]: one uniformly chosen legal action for each game. Deals are not affected."""
        out = np.empty(self.size, np.int64)
        threaded.run("random_actions", self._parts, self._states, self._choices, out)
        return out

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Make one move in every game; if any is illegal, raise `IllegalMove` and make none.

        Returns rewards, float32 [size, 2] by player, and done, bool [size], of the games that moved.
        """
        actions = self._legal(actions)
        rewards, done = np.empty((self.size, 2), np.float32), np.empty(self.size, np.bool_)
        self._mask = None
        threaded.run("step_games", self._parts, self._record, self._states, actions, rewards, done, True)
        return rewards, done

    def game(self, index: int) -> Game:
        """An independent copy of one game as it stands."""
        index = whole_number(index, "a game's index", 0, self.size - 1)
        return Game._from_states(self.rules, self._states[index : index + 1].copy())

    def _legal(self, actions: Any) -> np.ndarray:
        wanted = f"actions must be {self.size} integers, one for each game"
        try:
            given = np.asarray(actions)
        except (ValueError, TypeError) as error:
            raise IllegalMove(f"{wanted}: {error}") from None
        if given.shape != (self.size,) or given.dtype.kind not in "iu":
            raise IllegalMove(f"{wanted}; got shape {given.shape} of {given.dtype}")
        numbers = given.astype(np.int64)
        i = threaded.run("first_illegal", self._parts, self._states, numbers)
        if i != L.NONE:
            if not 0 <= numbers[i] < self._num_actions:
                raise IllegalMove(f"game {i}: actions run from 0 to {self._num_actions - 1}, not {given[i]}")
            raise IllegalMove(f"game {i}: {refusal(self.rules, self._states[i], int(numbers[i]))}")
        return numbers
