"""MaskablePPO from sb3-contrib learns Scientiae against random players.

python examples/scientiae_sb3.py
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from scipy.stats import binomtest
from stable_baselines3.common.env_util import make_vec_env

from st_agents.scientiae import GreedyPlayer, RandomPlayer
from st_env import scientiae_v0

GAMES = 32  # Played side by side.
TEST_SEED = 1_000_000  # Training takes the seeds from 0.


class OneSeat(gymnasium.Env):
    """The game as `player_0` meets it. The draw for first player puts it in every seat in turn order."""

    def __init__(self, players: int = 3, opponent: type[RandomPlayer] = RandomPlayer) -> None:
        self.table, self.kind = scientiae_v0.env(players=players), opponent
        self.action_space = self.table.action_space("player_0")
        shape = self.table.observation_space("player_0")["observation"].shape
        self.observation_space = gymnasium.spaces.Box(0, 11, shape)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        deal, choices = self.np_random.integers(1 << 62, size=2)
        self.table.reset(seed=deal)
        self.opponent = self.kind(self.table.rules, choices)
        return self._wait()[0], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self.table.step(action)
        return self._wait()

    def action_masks(self) -> np.ndarray:
        return self.mask

    def _wait(self) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Let the others move until it is the learner's turn or the game is over."""
        table, me = self.table, "player_0"
        while table.agent_selection != me and not (table.terminations[me] or table.truncations[me]):
            table.step(self.opponent.act(table.observe(table.agent_selection)))
        seen = table.observe(me)
        self.mask = seen["action_mask"]
        scaled = np.log1p(seen["observation"], dtype=np.float32)
        return scaled, table.rewards[me], table.terminations[me], table.truncations[me], {}


def train(steps: int, players: int = 3) -> MaskablePPO:
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(lambda: OneSeat(players), GAMES, seed=0),
        n_steps=32,
        batch_size=256,
        n_epochs=3,
        learning_rate=2e-3,
        gamma=1.0,
        gae_lambda=0.9,
        seed=0,
    )
    return model.learn(steps)


def wins(model: MaskablePPO, games: int, players: int, opponent: type[RandomPlayer] = RandomPlayer) -> int:
    tables = make_vec_env(lambda: OneSeat(players, opponent), GAMES, TEST_SEED)
    rewards, _ = evaluate_policy(model, tables, games, return_episode_rewards=True)
    return int(np.sum(np.array(rewards) > 0))


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=70_000)
    parser.add_argument("--players", type=int, choices=range(2, 6), default=3)
    parser.add_argument("--games", type=int, default=1000, help="For each test.")
    given = parser.parse_args(arguments)
    if min(given.steps, given.games) < 1:
        parser.error("--steps and --games must be at least 1")
    torch.set_num_threads(1)
    trained, untrained = train(given.steps, given.players), train(0, given.players)
    for name, model, opponent in (
        ("untrained against random", untrained, RandomPlayer),
        ("trained against random", trained, RandomPlayer),
        ("trained against greedy", trained, GreedyPlayer),
    ):
        test = binomtest(wins(model, given.games, given.players, opponent), given.games)
        low, high = test.proportion_ci(method="wilson")
        print(f"{name}: won {test.statistic:.1%} ({low:.1%} to {high:.1%}) of {given.games} games")
    print(f"an equal share is {1 / given.players:.1%}")


if __name__ == "__main__":
    main()
