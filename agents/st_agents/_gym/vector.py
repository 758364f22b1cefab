"""Many games against one agent as a Gymnasium vector environment, on the batch core."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from st_env import Batch, IllegalMove, SchottenError
from st_env._adapters import NotReset
from st_env._core import layout as L
from st_env._core import loops
from st_env._games import MAX_BATCH, deal, masks, observations, put, step, take, views_of
from st_env._support import generators, whole_number

from .single import Setting, first_luck, next_luck

MAX_ENVS = MAX_BATCH // 64  # Gymnasium's batched space holds four arrays the size of all observations.


class SeatVectorEnv(VectorEnv):
    """`num_envs` games of the single environment, with its keywords, except that nothing is rendered.

    A game that ends is dealt anew in the same step: the reward is the old game's, the observation and
    mask are the new one's, and `info["final_obs"]` has the old game's last observation.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.SAME_STEP, "render_modes": []}  # type: ignore[misc]
    autoreset_mode = AutoresetMode.SAME_STEP  # Where Gymnasium's own vector environments keep it too.

    def __init__(self, game: str, num_envs: int = 1, **keywords: Any) -> None:
        self.num_envs = whole_number(num_envs, "num_envs", 1, MAX_ENVS)
        if keywords.get("render_mode") is not None or keywords.get("max_episode_steps") is not None:
            raise SchottenError('render_mode and max_episode_steps need vectorization_mode="sync"')
        self._setting = setting = Setting(game, **keywords)
        self.rules, self.opponent = setting.rules, setting.opponent
        self.single_observation_space = setting.observation_space
        self.single_action_space = setting.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._batch = Batch(self.rules, self.num_envs)
        self._luck = first_luck(None, self.num_envs)
        self._seats = setting.seats(self._luck)
        self._ready = False  # Whether the learner is to move in every game.

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """One seed deals as `Batch` does. With a list, each game is the single environment's of its seed."""
        if options and "reset_mask" in options:
            raise SchottenError("games are dealt anew as they end, so reset takes no reset_mask")
        if seed is None:
            self._luck = next_luck(self._luck)
        else:
            seeds, count = (seed, 1) if isinstance(seed, list | tuple) else ([seed], self.num_envs)
            if len(seeds) * count != self.num_envs:
                raise SchottenError(f"give one seed or {self.num_envs}, not {len(seeds)}")
            self._batch._states["rng"] = np.concatenate([generators(each, count) for each in seeds])
            self._luck = np.concatenate([first_luck(each, count) for each in seeds])
            super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        self._ready = False
        self._deal(np.arange(self.num_envs))
        self._ready = True
        return self._observe()

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        self._check_ready()
        actions, forfeits = self._checked(actions)
        self._ready = False
        states, playing = self._batch._states, np.flatnonzero(~forfeits)
        self._move(playing, actions[playing])
        self._reply(playing)
        done = (states["phase"] == L.OVER) | forfeits
        ended, final = np.flatnonzero(done), {}
        rewards = np.zeros(self.num_envs, np.float32)
        if len(ended):
            winners = states["winner"][ended]
            rewards[ended] = np.where(winners == self._seats[ended], 1, np.where(winners == L.NONE, 0, -1))
            rewards[forfeits] = -1
            final = self._final_info(done, forfeits)
            self._luck[ended] = next_luck(self._luck[ended])
            self._deal(ended)
        self._ready = True
        observations, info = self._observe()
        return observations, rewards, done, np.zeros(self.num_envs, np.bool_), info | final

    def action_masks(self) -> np.ndarray:
        """int8 [num_envs, num_actions]: 1 at each legal action. No row is ever all 0."""
        self._check_ready()
        return masks(self.rules, self._batch._states)

    def _check_ready(self) -> None:
        if not self._ready:
            raise NotReset("call reset() before using the environment, and after an opponent has failed")

    def _checked(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """The actions as int64, and which of them forfeit."""
        try:
            return self._batch._legal(actions), np.zeros(self.num_envs, np.bool_)
        except IllegalMove as error:
            if not self._in_space(actions):
                raise
            if self._setting.aec.illegal != "forfeit":
                raise IllegalMove(
                    f"{error}. Follow action_masks(), or make the environment "
                    'with illegal="forfeit" so that such an action loses instead'
                ) from None
        numbers = np.asarray(actions, np.int64)
        return numbers, self.action_masks()[np.arange(self.num_envs), numbers] == 0

    def _in_space(self, actions: Any) -> bool:
        try:
            given = np.asarray(actions)
        except (ValueError, TypeError):
            return False
        if given.shape != (self.num_envs,) or given.dtype.kind not in "iu":
            return False
        return bool(given.min() >= 0 and given.max() < self.rules.num_actions)

    def _move(self, rows: np.ndarray, actions: np.ndarray) -> None:
        states = self._batch._states
        part = states if len(rows) == len(states) else take(states, rows)
        if loops.first_illegal(part, actions) != L.NONE:
            raise RuntimeError(f"an illegal move came from {self.opponent.name}")
        step(self.rules, part, actions)
        if part is not states:
            put(states, rows, part)

    def _reply(self, rows: np.ndarray) -> None:
        """The opponent moves in these games until each is over or the learner's again."""
        states = self._batch._states
        players, phases = states["player"], states["phase"]
        while len(rows := rows[(players[rows] != self._seats[rows]) & (phases[rows] != L.OVER)]):
            self._move(rows, self.opponent._act(views_of(self.rules, states, rows), self._luck[rows]))

    def _deal(self, rows: np.ndarray) -> None:
        states = self._batch._states
        put(states, rows, deal(self.rules, states["rng"][rows]))
        self._seats[rows] = self._setting.seats(self._luck[rows])
        self._reply(rows)
        if (states["phase"][rows] == L.OVER).any():
            raise self._setting.no_move()

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        masks = self.action_masks()
        observations = self._setting.pack(self._batch.observe(), masks.copy() if self._setting.keys else None)
        return observations, {"action_mask": masks, "_action_mask": np.ones(self.num_envs, np.bool_)}

    def _final_info(self, done: np.ndarray, forfeits: np.ndarray) -> dict[str, Any]:
        """In Gymnasium's own form: beside each key, `_key` says which games have it."""
        last = np.full(self.num_envs, None, object)
        masks = np.zeros((self.num_envs, self.rules.num_actions), np.int8)
        for seat in range(2):
            rows = np.flatnonzero(done & (self._seats == seat))
            seen = observations(self.rules, take(self._batch._states, rows), seat)
            for row, observation in zip(rows.tolist(), seen, strict=True):
                last[row] = self._setting.pack(observation, masks[row])
        info = {"action_mask": masks, "_action_mask": done.copy()}
        if forfeits.any():
            info |= {"forfeit": forfeits.astype(np.int64), "_forfeit": forfeits}
        return {"final_obs": last, "_final_obs": done.copy(), "final_info": info, "_final_info": done.copy()}
