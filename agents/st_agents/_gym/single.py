"""One seat of a game as a Gymnasium environment, with any agent in the other."""

from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium import spaces

from st_env import Game, IllegalMove, RulesError, SchottenError, schotten_totten_2_v0, schotten_totten_v0
from st_env import rules as make_rules
from st_env._adapters import RENDER_MODES, GameEnv, NotReset
from st_env._games import views_of
from st_env._rules import RulesLike
from st_env._support import brief, generators, whole_number, word

from .._load import load
from .._outside import AgentError
from .._registration import GYM_IDS

_ENVS = {"st1": schotten_totten_v0.raw_env, "st2": schotten_totten_2_v0.raw_env}
_LUCK_STREAM = 3


def first_luck(seed: int | None, count: int) -> np.ndarray:
    """int64 [count]: for each game, the opponent's seed, whose sign is also the seat where that is drawn."""
    return generators(seed, count, _LUCK_STREAM)


def next_luck(luck: np.ndarray) -> np.ndarray:
    """One step of Knuth's 64-bit linear congruential generator."""
    return luck * 6364136223846793005 + 1442695040888963407


class Setting:
    """The keywords that the single and the vector environment share, checked."""

    def __init__(
        self,
        game: str,
        *,
        opponent: Any = "random",
        seat: int | str = 0,
        dict_keys: Sequence[str] | None = None,
        preset: str | None = None,
        rules: RulesLike | None = None,
        illegal: str = "raise",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        named = preset if rules is None else rules
        if named is not None and (other := make_rules(named, **options)).game != game:
            raise RulesError(f"{other.preset} belongs to the other game: use {GYM_IDS[other.game]}")
        if "viewer" in options:
            raise SchottenError("there is no viewer to choose: renderings show what the learner may know")
        self.aec: GameEnv = _ENVS[game](
            preset=preset, rules=rules, illegal=illegal, render_mode=render_mode, **options
        )
        self.rules = self.aec.rules
        self.seat = _seat(seat)
        self.keys = _keys(dict_keys)
        self.opponent = load(opponent, self.rules)
        name = self.aec.names[0]
        parts: Any = self.aec.observation_space(name)
        self.action_space = self.aec.action_space(name)
        self.observation_space = self.pack(parts["observation"], parts["action_mask"])
        if self.keys:
            self.observation_space = spaces.Dict(self.observation_space)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Here and in the environment, the first release called `aec` the table."""
        vars(self).update({key.replace("table", "aec"): value for key, value in state.items()})

    def pack(self, observation: Any, mask: Any) -> Any:
        return observation if self.keys is None else {self.keys[0]: observation, self.keys[1]: mask}

    def seats(self, luck: np.ndarray) -> np.ndarray:
        return (luck < 0).astype(np.int8) if self.seat is None else np.full(len(luck), self.seat, np.int8)

    def no_move(self) -> SchottenError:
        return SchottenError(f"a game of {self.rules} ends before seat 1 has a move: take seat=0")


def _seat(seat: Any) -> int | None:
    if isinstance(seat, str) and word(seat) == "random":
        return None
    try:
        return whole_number(seat, "seat", 0, 1)
    except SchottenError:
        raise SchottenError(f'seat must be 0, 1 or "random", not {brief(seat)}') from None


def _keys(keys: Any) -> tuple[str, str] | None:
    match keys:
        case None:
            return None
        case [str(observation), str(mask)] if observation != mask:
            return observation, mask
    raise SchottenError(
        f'dict_keys names the observation and the mask, as ("obs", "mask"); got {brief(keys)}'
    )


class SeatEnv(gymnasium.Env):
    """A step is one decision of the learner and all the opponent's moves up to its next one.

    docs/ecosystem.md lists the keywords.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": list(RENDER_MODES), "render_fps": 2}  # type: ignore[misc]

    __setstate__: Any = Setting.__setstate__

    def __init__(self, game: str, **keywords: Any) -> None:
        self._setting = setting = Setting(game, **keywords)
        self._aec, self.rules, self.opponent = setting.aec, setting.rules, setting.opponent
        self.observation_space, self.action_space = setting.observation_space, setting.action_space
        self.render_mode = self._aec.render_mode
        self._luck: np.ndarray | None = None
        self.seat = setting.seat or 0

    @property
    def game(self) -> Game:
        """The live game, with both hands."""
        return self._aec.game

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict]:
        """Deal, and play the opponent's opening. Without a seed, the deals go on from the last seed."""
        luck = first_luck(seed, 1) if seed is not None or self._luck is None else next_luck(self._luck)
        super().reset(seed=None if seed is None else int(seed))
        self._luck, self.seat = luck, int(self._setting.seats(luck)[0])
        self._aec._viewer = self.seat
        self._aec.reset(seed)
        self._reply(luck)
        if self._aec._mover is None:
            raise self._setting.no_move()
        return self._observe()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        aec, name = self._aec, self._aec.names[self.seat]
        if self._luck is None:
            raise NotReset("call reset() before using the environment")
        if aec._mover != self.seat:
            raise IllegalMove("the episode is over: call reset()")
        aec.step(action)
        self._reply(self._luck)
        observation, info = self._observe()
        return observation, float(aec.rewards[name]), aec._mover is None, False, info | aec.infos[name]

    def action_masks(self) -> np.ndarray:
        """int8 [num_actions]: 1 at each legal action; all 0 once the episode is over."""
        return self._aec.observe(self._aec.names[self.seat])["action_mask"]

    def render(self) -> Any:
        return self._aec.render()

    def _reply(self, luck: np.ndarray) -> None:
        aec = self._aec
        while aec._mover == 1 - self.seat:
            try:
                aec.step(int(self.opponent._act(views_of(self.rules, aec.game._states), luck)[0]))
            except AgentError as error:
                error.record = aec.game.record()
                raise

    def _observe(self) -> tuple[Any, dict[str, Any]]:
        seen = self._aec.observe(self._aec.names[self.seat])
        mask = seen["action_mask"]
        return self._setting.pack(seen["observation"], mask), {"action_mask": mask.copy()}
