"""Many games at once, with moves as action numbers."""

import copy
from collections.abc import Iterable
from typing import Any, Self, cast

import numpy as np

from .._core import layout as L
from .._core import loops, threaded
from .._migrations import pickled_batch
from .._rules import Rules, RulesLike, codebook
from .._rules import rules as make_rules
from .._support import brief, generators, whole_number
from ..errors import IllegalMove, RulesError, SchottenError
from ..pickles import pickled_in
from .game import Game
from .histories import Logs
from .refusals import refusal
from .rows import MAX_BATCH, chosen_rows
from .states import deal, full_states, join, take, views_of
from .views import Views, checked_views

MAX_THREADS = 256
_BY_GAME = ("_numbers", "_finished", "_choices", "_deals", "_starts", "_agent_seeds", "_logs")


def _seeds(given: Any, name: str, count: int | None = None) -> np.ndarray:
    seeds = np.asarray(given)
    if seeds.ndim != 1 or seeds.dtype.kind not in "iu" or count not in (None, len(seeds)):
        wanted = "an array of" if count is None else count
        raise SchottenError(
            f"{name} must be {wanted} integers, one for each game; got shape {seeds.shape} of {seeds.dtype}"
        )
    return seeds.astype(np.int64)


@pickled_in("st_env")
class Batch:
    """`size` games that move in step. A game that ends is dealt anew within the same step.

    With `autoreset=False` it stays finished instead, as it does in a batch from games, views or deals. Drop
    such games with `batch[~done]`, since a batch that holds one cannot be stepped or viewed.

    `batch[rows]` is an independent copy of some games, which may be none. `rows` is a list of indices, which
    may repeat, a bool mask or a slice. The games keep their numbers in `Views.game`, unless one is repeated.

    No later step alters an array that has come out. Each game has its own generator: its course depends on
    the seed and its place, never on `size`, `threads` or a global seed. Place 0 starts as `Game(rules, seed)`
    does. Copies and pickles carry their generators with them.

    With `history` it also keeps what each player has seen happen, and steps on one thread. Otherwise
    `threads` above 1 uses numba's threads, which take some seconds more to compile the first time. A child
    that is forked after they have started plays the same games on one thread.

    The limits are 4,194,304 games and 256 threads.
    """

    _deals: Any  # With history, each game's generator before its deal,
    _starts: Any  # or else the `Game` that it goes on from.
    _logs: Logs | None

    def __init__(
        self,
        rules: RulesLike = "st1",
        size: int = 4096,
        seed: int | None = None,
        *,
        threads: int = 1,
        history: bool = False,
        autoreset: bool = True,
    ) -> None:
        rules, size = make_rules(rules), whole_number(size, "size", 1, MAX_BATCH)
        threads, deals = whole_number(threads, "threads", 1, MAX_THREADS), generators(seed, size)
        self._hold(rules, deal(rules, deals), generators(seed, size, 1))
        self._parts, self._autoreset, self._deals = min(threads, size), bool(autoreset), deals
        self._logs = Logs(rules, self._states) if history else None

    def _hold(self, rules: Rules, states: np.ndarray, choices: np.ndarray) -> None:
        self.rules, self.size, self._states = rules, len(states), states
        self._record, self._num_actions = codebook(rules).record, rules.num_actions
        self._parts, self._autoreset = 1, False
        self._holds_finished = bool(self.done.any())
        self._mask: np.ndarray | None = None
        # A game's number is that of its place, plus a stride for each game that has finished there.
        self._numbers, self._stride = np.arange(self.size), self.size
        self._finished = np.zeros(self.size, np.int64)
        self._choices = choices  # The generators of `random_actions`.
        self._deals = self._starts = self._logs = None
        self._agent_seeds: np.ndarray | None = None

    @classmethod
    def _of(cls, rules: Rules, states: np.ndarray) -> Self:
        batch = cls.__new__(cls)
        batch._hold(rules, states, generators(0, len(states), 1) ^ states["rng"])
        return batch

    @classmethod
    def from_games(cls, games: Iterable[Game], *, history: bool = True) -> Self:
        """Copies of these games, hidden cards included. They must have one set of rules."""
        given = list(games) if isinstance(games, Iterable) else []
        if not given or not all(isinstance(game, Game) for game in given):
            raise SchottenError(f"from_games takes a list of one Game or more, not {brief(games)}")
        whole_number(len(given), "the number of games", 1, MAX_BATCH)
        rules = given[0].rules
        for index, game in enumerate(given):
            if game.rules is not rules and game.rules != rules:
                raise RulesError(f"game {index} is of {game.rules}, but game 0 is of {rules}")
        batch = cls._of(rules, join(game._states for game in given))
        if history:
            histories = [[game._entries(viewer)[0] for viewer in range(2)] for game in given]
            batch._logs = Logs.holding(rules, batch._states, histories)
            batch._starts = np.fromiter((game.copy() for game in given), object)
        return batch

    @classmethod
    def from_views(cls, views: Views, copies: int = 1, seed: int | np.ndarray | None = None) -> Self:
        """Determinisations: game `i * copies + k` is view i, with its hidden cards dealt uniformly at random.

        `seed` may also be an array with an integer for each of those games, whose deal then depends on that
        and on its view alone. If the views have history, the viewer keeps his, and the other player remembers
        the hand that he is dealt and the moves.
        """
        checked_views(views, "from_views")
        copies = whole_number(
            copies, f"the copies of {len(views):,} views", 1, MAX_BATCH // max(1, len(views))
        )
        rows = np.arange(len(views)).repeat(copies)
        is_array = isinstance(seed, np.ndarray | list) and np.ndim(seed) > 0
        seeds = _seeds(seed, "seed", len(rows)) if is_array else generators(cast(Any, seed), len(rows), 2)
        states = take(views._records, rows)
        loops.determinise_games(codebook(views.rules).record, states, seeds)
        return cls._dealt(views.rules, states, None if views._entries is None else views._entries[rows])

    @classmethod
    def _dealt(cls, rules: Rules, states: np.ndarray, entries: np.ndarray | None) -> Self:
        batch = cls._of(rules, states)
        batch._logs = None if entries is None else Logs.determinised(rules, states, entries)
        return batch

    @classmethod
    def from_deals(
        cls,
        rules: RulesLike,
        deals: Any,
        *,
        agent_seeds: Any = None,
        first_game: int = 0,
        history: bool = False,
    ) -> Self:
        """A new game for each integer of `deals`. Equal integers give equal shuffles, as paired games need.

        `agent_seeds`, one for each game, replace a built-in agent's own seed there. They reach it with its
        views, so they must be unrelated to the deals. `Views.game` counts from `first_game`.
        """
        rules, deals = make_rules(rules), _seeds(deals, "deals")
        whole_number(len(deals), "the number of deals", 0, MAX_BATCH)
        batch = cls._of(rules, deal(rules, deals))
        batch._numbers += whole_number(first_game, "first_game", 0, 1 << 62)
        batch._deals, batch._logs = deals, Logs(rules, batch._states) if history else None
        batch._agent_seeds = None if agent_seeds is None else _seeds(agent_seeds, "agent_seeds", len(deals))
        return batch

    def __getitem__(self, rows: Any) -> Self:
        rows, may_repeat = chosen_rows(rows, self.size)
        part = type(self).__new__(type(self))
        vars(part).update(vars(self), size=len(rows), _states=take(self._states, rows), _mask=None)
        vars(part).update(
            {name: each[rows] for name in _BY_GAME if (each := getattr(self, name)) is not None}
        )
        part._parts = max(1, min(self._parts, part.size))
        part._holds_finished = self._holds_finished and bool(part.done.any())
        if may_repeat and np.bincount(rows).max() > 1:
            part._numbers, part._stride = np.arange(part.size), part.size
            part._finished = np.zeros(part.size, np.int64)
            part._choices ^= generators(0, part.size, 1)  # Else the copies would make the same random moves.
        return part

    __iter__ = None

    def __repr__(self) -> str:
        return f"<Batch of {self.size} games of {self.rules}>"

    def __len__(self) -> int:
        return self.size

    def __copy__(self) -> Self:
        """Games are changed in place, so even a shallow copy needs its own."""
        return copy.deepcopy(self, {id(self._mask): None})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickled_batch(state), _record=codebook(state["rules"]).record)

    @property
    def player(self) -> np.ndarray:
        """int8 [size]: who is to move."""
        return self._states["player"].astype(np.int8)

    @property
    def done(self) -> np.ndarray:
        """bool [size]: which games are over. With `autoreset`, none ever is."""
        return self._states["phase"] == L.OVER

    @property
    def mask(self) -> np.ndarray:
        """int8 [size, num_actions]: 1 at each legal action. The same array until the next step."""
        if self._mask is None:
            mask = np.empty((self.size, self._num_actions), np.int8)
            threaded.run("write_masks", self._parts, self._states, mask)
            self._mask = mask
        return self._mask

    def observe(self, player: int | None = None) -> np.ndarray:
        """int8 [size, observation size]: what this player may know, or by default the player to move."""
        viewer = L.NONE if player is None else whole_number(player, "a player", 0, 1)
        out = np.empty((self.size, codebook(self.rules).observation_size), np.int8)
        threaded.run("write_observations", self._parts, self._record, self._states, viewer, out)
        return out

    def views(self, rows: Any = None) -> Views:
        """For each game, or for these `rows`, what its player to move may know: all that an agent needs."""
        self._refuse_finished("viewed")
        games = np.arange(self.size) if rows is None else chosen_rows(rows, self.size)[0]
        records = views_of(self.rules, self._states, games)
        return Views(
            self.rules,
            records,
            (self._numbers + self._stride * self._finished)[games],
            None if self._agent_seeds is None else self._agent_seeds[games],
            self._logs.seen_by(games, records["player"]) if self._logs else None,
        )

    def state(self) -> np.ndarray:
        """int8 [size, entries]: everything, hidden cards included, for critics and labels."""
        return full_states(self.rules, self._states)

    def _refuse_finished(self, verb: str) -> None:
        if self._holds_finished:
            raise IllegalMove(
                f"game {self.done.argmax()} is over, so the batch cannot be {verb}: go on with batch[~done]"
            )

    def random_actions(self) -> np.ndarray:
        """int64 [size]: one uniformly chosen legal action for each game. Deals are not affected."""
        self._refuse_finished("played on")
        out = np.empty(self.size, np.int64)
        threaded.run("random_actions", self._parts, self._states, self._choices, out)
        return out

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Make one move in every game; if any is illegal, raise `IllegalMove` and make none.

        Returns rewards, float32 [size, 2] by player, and done, bool [size], of the games that moved. Where a
        game has been dealt anew, `player`, `mask` and `observe` already show the next one.
        """
        self._refuse_finished("stepped")
        actions, again = self._legal(actions), self._autoreset
        self._mask = None
        if self._logs:
            games = np.arange(self.size)
            rewards, done = self._logs.step(self._states, actions, games, self._deals if again else None)
        else:
            rewards, done = np.empty((self.size, 2), np.float32), np.empty(self.size, np.bool_)
            threaded.run("step_games", self._parts, self._record, self._states, actions, rewards, done, again)
        if again:
            self._finished += done
        else:
            self._holds_finished = bool(done.any())
        return rewards, done

    def game(self, index: int) -> Game:
        """An independent copy of one game as it stands.

        With `history` its record has the deal and every move. Without, or if it was dealt from a view, it
        starts here and has no moves.
        """
        index = whole_number(index, "a game's index", 0, self.size - 1)
        if self._logs is None or (self._deals is None and self._starts is None):
            return Game._from_states(self.rules, self._states[index : index + 1].copy())
        if self._starts is None:
            game = Game._from_generator(self.rules, self._deals[index])
        else:
            game = self._starts[index].copy()
        for action in self._logs.actions(index)[len(game._actions) :]:
            game._step(action)
        return game

    def _legal(self, actions: Any, rows: np.ndarray | None = None) -> np.ndarray:
        """The actions as int64, once those of all games, or of these, are known to be legal."""
        wanted = f"actions must be {self.size} integers, one for each game"
        try:
            given = np.asarray(actions)
        except (ValueError, TypeError) as error:
            raise IllegalMove(f"{wanted}: {error}") from None
        if given.shape != (self.size,) or (given.dtype.kind not in "iu" and self.size):
            raise IllegalMove(f"{wanted}; got shape {given.shape} of {given.dtype}")
        numbers = given.astype(np.int64)
        if rows is None or len(rows) == self.size:
            i = threaded.run("first_illegal", self._parts, self._states, numbers)
        elif (i := loops.first_illegal(take(self._states, rows), numbers[rows])) != L.NONE:
            i = rows[i]
        if i != L.NONE:
            if not 0 <= numbers[i] < self._num_actions:
                raise IllegalMove(f"game {i}: actions run from 0 to {self._num_actions - 1}, not {given[i]}")
            raise IllegalMove(f"game {i}: {refusal(self.rules, self._states[i], int(numbers[i]))}")
        return numbers


def records_of(games: Batch | Views) -> np.ndarray:
    """STATE [n], not copied: the core's own records, for kernels and statistics that share its layout."""
    return games._states if isinstance(games, Batch) else games._records


def batch_of(rules: Rules, records: np.ndarray, agent_seeds: np.ndarray | None = None) -> Batch:
    """The inverse, for whole games."""
    batch = Batch._of(rules, records)
    batch._agent_seeds = agent_seeds
    return batch


def worlds_of(views: Views, records: np.ndarray) -> Batch:
    """As `Batch.from_views`, for games that the caller has dealt from those views."""
    return Batch._dealt(views.rules, records, views._entries)
