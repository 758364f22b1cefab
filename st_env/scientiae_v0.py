"""Scientiae as a PettingZoo AEC environment. Importing it adds it to the registry.

`DECK` is the path of the illustrative deck, a CSV file to copy. A deck has from five cards for each player to
200.

| column | holds |
|---|---|
| `name` | up to 60 characters; a repeated name becomes `NAME #2` |
| `kind` | `scientist`, `tool` or `discovery` |
| `domain` | `Matter`, `Life` or `Thought` |
| `strength` | 0 to 99, for scientists and tools |
| `power` | for scientists; empty for none |
| `difficulty`, `points` | 0 to 99, for discoveries |
| `sourced` | optional, and without effect on play: the columns of this row that come from the real game |
| `format` | optional: 1 |

A power is a target, a quantity and a change, as in `opposing strength halve`. The target is `self` (this
scientist's play), `own` (any one of your plays) or `opposing` (one play of another player). The quantity is
`strength` or `points`. The change is `halve`, or `add N` with N from -99 to 99.

Commas, semicolons, tabs or bars may separate the cells. Column order, extra columns, letter case outside
names, empty rows and up to 50 rows above the header make no difference. A bad row raises `FileError` with its
number and the cause.

Eight of our 75 cards are known in part, and none in full. Herzberg and special relativity are in Matter by
inference: the published example pairs them with a Matter tool and takes off no point.
"""

import os
from typing import Any

import numpy as np
import pettingzoo
from gymnasium import spaces

from ._adapters import NotReset
from ._scientiae import DECK, OVER, Game, Layout, Rules, text
from ._support import brief, generators, one_of, whole_number
from .errors import IllegalMove, SchottenError

__all__ = ["DECK", "env", "raw_env"]

_RENDER_MODES = ("ansi", "human")
_SET_BY_RESET = ("game", "agents", "agent_selection", "rewards", "terminations", "truncations", "infos")


class raw_env(pettingzoo.AECEnv):
    """One game per episode, for 2 to 5 `players`, who move in order from the winner of the draw.

    `deck` is a CSV file; ours is illustrative. The `simplified` game has no powers and no domains. `illegal`,
    `viewer` and the render modes `ansi` and `human` are as in the other environments. The winner gets +1 and
    everyone else -1. After `max_rounds`, at most 10,000, a game is truncated and pays 0. `game` has the
    `scores`, the `round`, and the numbers of the `first` player and the `winner`.

    A turn takes several steps. With C cards, S of them scientists, the actions are `play NAME` for each card
    and `target NAME` for each scientist's play, both in the file's order; `end`, which closes the turn and is
    always asked for; and `pass`, the only move of a hand with no scientist. `rules.action` and `rules.move`
    translate.

    `"observation"` is a flat int16 array. Players are counted from the observer, in turn order.

    | part | shape | entries |
    |---|---|---|
    | `hand`, `discard` | C each | 1 for a card in my hand; in the discard pile |
    | `owner` | C | for a card on the table, its player: 1 for me, 2 for the next, and so on |
    | `play` | C | for a card on the table, the number of its play in this round, from 1 |
    | `open` | C | 1 for the cards of the mover's newest play |
    | `aim` | C | for a scientist, the number of the play that its power chose |
    | `strength`, `points` | C each | for a scientist, its play's total strength and what it would score now |
    | `players` | players, 5 | score, points pending on the table, cards in hand, 1 if first, 1 if to move |
    | `table` | 8 | the round, the cards in the deck, and a flag for each of six phases |

    The phases are the start of a turn, a target owed, after a scientist, after a tool, after a discovery, and
    over.
    """

    metadata = {  # noqa: RUF012
        "name": "scientiae_v0",
        "render_modes": list(_RENDER_MODES),
        "is_parallelizable": False,
    }
    game: Game
    agent_selection: str

    def __init__(
        self,
        *,
        players: int = 3,
        simplified: bool = False,
        deck: str | os.PathLike[str] | None = None,
        max_rounds: int = 100,
        illegal: str = "raise",
        render_mode: str | None = None,
        viewer: str | None = None,
    ) -> None:
        self.rules = Rules(players, simplified, deck, max_rounds)
        self.possible_agents = names = [f"player_{i}" for i in range(self.rules.players)]
        one_of(illegal, "value for illegal", ("raise", "forfeit"))
        one_of("ansi" if render_mode is None else render_mode, "render_mode", _RENDER_MODES)
        self.illegal, self.render_mode = illegal, render_mode
        self._viewer = None if viewer is None else self._index(viewer)
        self._layout = Layout(self.rules)
        self._rng: np.random.Generator | None = None
        high, actions = self._layout.upper_bounds(), self.rules.num_actions
        self.action_spaces = {name: spaces.Discrete(actions) for name in names}
        self.observation_spaces = {
            name: spaces.Dict(
                observation=spaces.Box(0, high, dtype=np.int16),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for name in names
        }

    def __getattr__(self, name: str) -> Any:
        if name in _SET_BY_RESET and "game" not in self.__dict__:
            raise NotReset("call reset() before using the environment")
        return object.__getattribute__(self, name)

    def observation_space(self, agent: str) -> spaces.Space:
        self._index(agent)
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        self._index(agent)
        return self.action_spaces[agent]

    def split_observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        """The named parts of an `"observation"` array, or of a stack of them."""
        return self._layout.split(observation)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a game. Without a seed, the shuffles go on from the last seed. `options` is ignored."""
        if seed is not None or self._rng is None:
            self._rng = np.random.default_rng(generators(seed, 1).view(np.uint64))
        self.game = Game(self.rules, self._rng)
        self.agents = list(self.possible_agents)
        self._report([0] * self.rules.players)
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        index, mask = self._index(agent), np.zeros(self.rules.num_actions, np.int8)
        if index == self.game.player:
            mask[self.game.legal_actions()] = 1
        return {"observation": self._layout.write(self.game, index), "action_mask": mask}

    def step(self, action: Any) -> None:
        game, agent = self.game, self.agent_selection
        if game.phase == OVER:
            if action is not None or not self.agents:
                hint = f"the only action is None, not {brief(action)}" if self.agents else "call reset()"
                raise IllegalMove(f"the episode is over: {hint}")
            self._was_dead_step(None)
            return
        try:
            action = whole_number(action, "an action", 0, self.rules.num_actions - 1)
        except SchottenError as error:
            raise IllegalMove(f"{error}; rules.action(move) gives the number of a move") from None
        try:
            game.step(action)
        except IllegalMove as error:
            if self.illegal == "raise":
                hint = 'Follow the action_mask, or use illegal="forfeit" so that such an action loses instead'
                raise IllegalMove(f"{agent} {error}. {hint}") from None
            game.phase = OVER
            self._report([-1 if name == agent else 1 for name in self.agents], forfeit=1)
            return
        self.agent_selection = self.possible_agents[game.player]
        if game.phase == OVER:
            loss = 0 if game.winner is None else -1
            self._report([1 if player == game.winner else loss for player in range(self.rules.players)])
        if self.render_mode == "human":
            print(f"{agent}: {self.rules.move(action)}")
            self.render()

    def render(self) -> str | None:
        if self.render_mode is None:
            raise SchottenError(f"make the environment with a render_mode: {', '.join(_RENDER_MODES)}")
        if self.render_mode == "ansi":
            return text(self.game, self._viewer)
        print(text(self.game, self._viewer), end="\n\n")
        return None

    def close(self) -> None:
        """Nothing is held open."""

    def _index(self, agent: str) -> int:
        one_of(agent, "agent", self.possible_agents)
        return self.possible_agents.index(agent)

    def _report(self, rewards: list[int], **info: int) -> None:
        """At a game's start and end. Nothing is paid in between, so no running total needs clearing."""
        self.agent_selection = self.possible_agents[self.game.player]
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._cumulative_rewards = dict(self.rewards)
        self.terminations = dict.fromkeys(self.agents, any(rewards))
        self.truncations = dict.fromkeys(self.agents, self.game.phase == OVER and not any(rewards))
        self.infos = {name: dict(info) for name in self.agents}


def env(**keywords: Any) -> raw_env:
    """The environment, with the keywords of `raw_env`. It needs no wrappers."""
    return raw_env(**keywords)


pettingzoo.register("aec", "scientiae_v0", f"{__name__}:env")
