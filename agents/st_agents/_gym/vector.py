"""Many games against one agent as a Gymnasium vector environment, on the batch core."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from st_env import Batch, IllegalMove, SchottenError
from st_env._adapters import NotReset, starting_game
from st_env._core import layout as L
from st_env._games import MAX_BATCH, Logs, Running, deal, masks, observations, put, records_of, take
from st_env._support import brief, generators, whole_number
from st_env.pickles import pickled_in

from .._migrations import pickled_vector_env
from .setting import Seated, Setting, first_luck, next_luck

MAX_ENVS = MAX_BATCH // 64  # Gymnasium's batched space holds four arrays the size of all observations.
_MODES = {"samestep": AutoresetMode.SAME_STEP, "nextstep": AutoresetMode.NEXT_STEP}


def _default_mode() -> AutoresetMode:
    """Before 1.4, Gymnasium's episode statistics leave out the step after an end, whatever the mode."""
    version = tuple(map(int, gymnasium.__version__.split(".")[:2]))
    return AutoresetMode.SAME_STEP if version >= (1, 4) else AutoresetMode.NEXT_STEP


def _mode(mode: Any) -> AutoresetMode:
    name = str(getattr(mode, "value", mode)).lower().translate(dict.fromkeys(b"_- "))
    if name not in _MODES:
        raise SchottenError(f'autoreset_mode is "SameStep" or "NextStep", not {brief(mode)}')
    return _MODES[name]


@pickled_in("st_agents._gym")
class SeatVectorEnv(Seated, VectorEnv):
    """Up to 65,536 games of the single environment, with its keywords, except that nothing is rendered.

    With `autoreset_mode="SameStep"` a game that ends is dealt anew at once: the reward is the old game's, the
    observation and mask are the new one's, and `info["final_obs"]` has the old game's last observation. That
    is the default from Gymnasium 1.4 on. Earlier versions miscount such episodes, and default to the other.

    With `autoreset_mode="NextStep"` the step that ends a game gives its last observation and an empty mask.
    The next step deals, and ignores its action: leave that one out of training.

    A new `opponent` or `seat` takes over in each game as that game is dealt anew. If any action is illegal,
    `step` raises and no game moves, unless `illegal="forfeit"`.
    """

    def __init__(self, game: str, num_envs: int = 1, autoreset_mode: Any = None, **keywords: Any) -> None:
        self.num_envs = whole_number(num_envs, "num_envs", 1, MAX_ENVS)
        if keywords.get("render_mode") is not None or keywords.get("max_episode_steps") is not None:
            raise SchottenError('render_mode and max_episode_steps need vectorization_mode="sync"')
        self._setting = setting = Setting(game, **keywords)
        self.rules = setting.rules
        self.single_observation_space = setting.observation_space
        self.single_action_space = setting.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._batch = Batch(self.rules, self.num_envs)
        self._luck = first_luck(None, self.num_envs)
        self._seats = setting.seats(self._luck)
        self._ready = False  # Whether the learner is to move in every game that goes on.
        self.autoreset_mode = _default_mode() if autoreset_mode is None else _mode(autoreset_mode)
        self.metadata = {"autoreset_mode": self.autoreset_mode, "render_modes": []}
        self._games = Running(self.rules, self._batch._states, np.arange(self.num_envs), self._luck, None)
        self._opponents = np.full(self.num_envs, self.opponent, object)  # That of each game.
        self._ended = np.zeros(self.num_envs, np.bool_)  # The games that the next step deals anew.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickled_vector_env(state))

    def _seat_now(self) -> np.ndarray:
        return self._seats.copy()

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """One seed deals as `Batch` does. With a list, each game is the single environment's of its seed.

        `options={"position": position}` starts every game there, and a list has a position for each. The
        games after those are dealt as usual.
        """
        starts = self._positions((options or {}).get("position"))
        if options and "reset_mask" in options:
            raise SchottenError("games are dealt anew as they end, so reset takes no reset_mask")
        if seed is None:
            self._luck[:] = next_luck(self._luck)
        else:
            seeds, count = (seed, 1) if isinstance(seed, list | tuple) else ([seed], self.num_envs)
            if len(seeds) * count != self.num_envs:
                raise SchottenError(f"give one seed or {self.num_envs}, not {len(seeds)}")
            self._batch._states["rng"] = np.concatenate([generators(each, count) for each in seeds])
            self._luck[:] = np.concatenate([first_luck(each, count) for each in seeds])
            super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        self._ready = False
        self._deal(np.arange(self.num_envs), starts)
        self._ready = True
        return self._observe()

    def _positions(self, given: Any) -> np.ndarray | None:
        if given is None:
            return None
        positions, copies = (given, 1) if isinstance(given, list | tuple) else ([given], self.num_envs)
        if len(positions) * copies != self.num_envs:
            raise SchottenError(f"give one position or {self.num_envs}, not {len(positions)}")
        games = [starting_game(self.rules, position) for position in positions]
        return records_of(Batch.from_games(games * copies, history=False))

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        self._check_ready()
        actions, forfeits = self._checked(actions)
        self._ready = False
        states, playing = self._batch._states, np.flatnonzero(~forfeits & ~self._ended)
        self._games.step(actions[playing], None if len(playing) == self.num_envs else playing)
        self._reply(playing)
        done = ((states["phase"] == L.OVER) | forfeits) & ~self._ended
        winners, rewards = states["winner"][done], np.zeros(self.num_envs, np.float32)
        rewards[done] = np.where(winners == self._seats[done], 1, np.where(winners == L.NONE, 0, -1))
        rewards[forfeits] = -1
        final: dict[str, Any] = (
            {"forfeit": forfeits.astype(np.int64), "_forfeit": forfeits} if forfeits.any() else {}
        )
        if self.autoreset_mode == AutoresetMode.SAME_STEP:
            final, anew = self._final_info(done, final) if done.any() else {}, np.flatnonzero(done)
        else:
            anew, self._ended = np.flatnonzero(self._ended), done.copy()
        if len(anew):
            self._luck[anew] = next_luck(self._luck[anew])
            self._deal(anew)
        self._ready = True
        observed, info = self._observe()
        return observed, rewards, done, np.zeros(self.num_envs, np.bool_), info | final

    def action_masks(self) -> np.ndarray:
        """int8 [num_envs, num_actions]: 1 at each legal action. Only a game that has ended has none."""
        self._check_ready()
        found = masks(self.rules, self._batch._states)
        found[self._ended] = 0
        return found

    def _check_ready(self) -> None:
        if not self._ready:
            raise NotReset("call reset() before using the environment, and after an opponent has failed")

    def _checked(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """The actions as int64, and which of them forfeit."""
        if getattr(actions, "shape", None) == (self.num_envs, 1):
            actions = actions[:, 0]
        try:
            return self._batch._legal(actions, np.flatnonzero(~self._ended)), np.zeros(
                self.num_envs, np.bool_
            )
        except IllegalMove as error:
            if not self._in_space(actions):
                raise
            if self._setting.aec.illegal != "forfeit":
                raise IllegalMove(
                    f"{error}. Follow action_masks(), or make the environment "
                    'with illegal="forfeit" so that such an action loses instead'
                ) from None
        numbers = np.asarray(actions, np.int64)
        return numbers, (self.action_masks()[np.arange(self.num_envs), numbers] == 0) & ~self._ended

    def _in_space(self, actions: Any) -> bool:
        try:
            given = np.asarray(actions)
        except (ValueError, TypeError):
            return False
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            return False
        return bool(given.min() >= 0 and given.max() < self.rules.num_actions)

    def _reply(self, rows: np.ndarray) -> None:
        """The opponents move in these games until each is over or the learner's again."""
        players, phases = self._batch._states["player"], self._batch._states["phase"]
        while len(rows := rows[(players[rows] != self._seats[rows]) & (phases[rows] != L.OVER)]):
            opponent = self._opponents[rows[0]]
            own = rows[self._opponents[rows] == opponent]
            self._games.step(opponent.act(self._games.views(own)), own)

    def _deal(self, rows: np.ndarray, starts: np.ndarray | None = None) -> None:
        games, part = self._games, deal(self.rules, self._games.states["rng"][rows])
        if starts is not None:
            starts["rng"], part = part["rng"], starts
        put(games.states, rows, part)
        if games.logs:
            games.logs.begin(part, rows)
        elif self.opponent.needs_history:
            games.logs = Logs(self.rules, games.states)
        games.numbers[rows] += self.num_envs
        self._seats[rows] = self._setting.seats(self._luck[rows])
        self._opponents[rows], self._ended[rows] = self.opponent, False
        self._reply(rows)
        if (games.states["phase"][rows] == L.OVER).any():
            raise self._setting.no_move(starts is not None)

    def _last_seen(self, rows: np.ndarray) -> np.ndarray:
        """The learner's observations, whoever is to move."""
        both = [observations(self.rules, take(self._batch._states, rows), seat) for seat in range(2)]
        return np.where(self._seats[rows, None], both[1], both[0])

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        legal, seen = self.action_masks(), self._batch.observe()
        if self._ended.any():
            seen[self._ended] = self._last_seen(np.flatnonzero(self._ended))
        observed = self._setting.pack(seen, legal.copy() if self._setting.keys else None)
        return observed, {"action_mask": legal, "_action_mask": np.ones(self.num_envs, np.bool_)}

    def _final_info(self, done: np.ndarray, forfeits: dict[str, Any]) -> dict[str, Any]:
        """In Gymnasium's own form: beside each key, `_key` says which games have it."""
        last, rows = np.full(self.num_envs, None, object), np.flatnonzero(done)
        legal = np.zeros((self.num_envs, self.rules.num_actions), np.int8)
        for row, observation in zip(rows.tolist(), self._last_seen(rows), strict=True):
            last[row] = self._setting.pack(observation, legal[row])
        info = {"action_mask": legal, "_action_mask": done.copy()} | forfeits
        return {"final_obs": last, "_final_obs": done.copy(), "final_info": info, "_final_info": done.copy()}
