"""MaskablePPO from sb3-contrib learns Schotten Totten 2 against the random bot.

python examples/train_sb3.py
schotten eval examples/train_sb3.py:Bot random --rules st2
"""

import argparse
from typing import Any

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.env_util import make_vec_env

import st_agents
import st_env

MODEL = "runs/sb3/best_model.zip"
GAMES = 16  # Played side by side.


def make_env() -> gymnasium.Env:
    return gymnasium.make("st_agents:SchottenTotten2-v0", opponent="random", seat="random")


def train(steps: int, seed: int = 0) -> MaskablePPO:
    model = MaskablePPO(
        "MlpPolicy",
        make_vec_env(make_env, GAMES, seed),
        n_steps=64,
        batch_size=256,
        n_epochs=2,
        learning_rate=1e-3,
        gamma=1.0,
        ent_coef=0.01,
        seed=seed,
    )
    # It keeps the best model. The plain EvalCallback ignores the mask, and would play illegal moves.
    tests = MaskableEvalCallback(
        make_vec_env(make_env, GAMES, seed + GAMES),
        n_eval_episodes=100,
        eval_freq=max(1, min(steps, 50_000) // GAMES),
        best_model_save_path="runs/sb3",
    )
    return model.learn(steps, callback=tests)


class Bot:
    """The saved model as an agent."""

    def __init__(self) -> None:
        self.model = MaskablePPO.load(MODEL, device="cpu")

    def choose(self, view: dict[str, Any], legal: list[str]) -> str:
        seen = st_agents.observe(view)
        action, _ = self.model.predict(
            seen["observation"], action_masks=seen["action_mask"], deterministic=True
        )
        return st_env.rules(view["rules"]).move(int(action))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=150_000)
    torch.set_num_threads(1)
    train(parser.parse_args().steps)
