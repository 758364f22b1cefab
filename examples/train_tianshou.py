"""Tianshou's PPO learns Schotten Totten 2 against the random bot.

    python examples/train_tianshou.py
    schotten eval examples/train_tianshou.py:Bot random --rules st2

It trains on the Gymnasium view, where a loss on the opponent's move is paid to the learner's last step.
"""

import argparse
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import ProbabilisticActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from torch import nn

import st_agents
import st_env

MODEL = Path("runs/tianshou/actor.pt")
GAMES, ROLLOUT = 32, 1024
RULES = st_env.rules("st2")


def make_env() -> gymnasium.Env:
    return gymnasium.make(
        "st_agents:SchottenTotten2-v0",
        rules=RULES,
        opponent="random",
        seat="random",
        dict_keys=("obs", "mask"),
    )


def layers(outputs: int) -> nn.Module:
    return nn.Sequential(nn.LazyLinear(64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs))


class Actor(nn.Module):
    """Tianshou's PPO knows no masks, so the actor applies them, in play and in the update alike."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = layers(RULES.num_actions)

    def forward(self, obs: Batch, state: Any = None, info: Any = None) -> tuple[torch.Tensor, Any]:
        logits = self.layers(torch.as_tensor(obs.obs).float())
        return logits.masked_fill(torch.as_tensor(obs.mask) == 0, -1e9), state


class Critic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = layers(1)

    def forward(self, obs: Batch) -> torch.Tensor:
        return self.layers(torch.as_tensor(obs.obs).float())


def build(seed: int = 0) -> tuple[PPO, Collector]:
    torch.manual_seed(seed)
    np.random.seed(seed)
    envs = DummyVectorEnv([make_env] * GAMES)
    envs.seed(seed)
    actor, critic, first = Actor(), Critic(), Batch(envs.reset()[0])
    actor(first), critic(first)  # The first layers take their sizes from this.
    policy = ProbabilisticActorPolicy(
        actor=actor,
        dist_fn=lambda logits: torch.distributions.Categorical(logits=logits),
        action_space=envs.action_space[0],
        action_scaling=False,
    )
    ppo = PPO(policy=policy, critic=critic, optim=AdamOptimizerFactory(lr=1e-3), gamma=1.0, max_grad_norm=0.5)
    return ppo, Collector(ppo, envs, VectorReplayBuffer(ROLLOUT, GAMES))


def train(steps: int, seed: int = 0) -> None:
    ppo, collector = build(seed)
    ppo.run_training(
        OnPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=ROLLOUT,
            batch_size=256,
            update_step_num_repetitions=2,
        )
    )
    MODEL.parent.mkdir(parents=True, exist_ok=True)
    torch.save(ppo.policy.actor.state_dict(), MODEL)


class Bot:
    """The saved actor as an agent."""

    def __init__(self) -> None:
        self.actor = Actor()
        self.actor.load_state_dict(torch.load(MODEL, weights_only=True))

    @torch.no_grad()
    def choose(self, view: dict[str, Any], legal: list[str]) -> str:
        seen = st_agents.observe(view)
        logits, _ = self.actor(Batch(obs=seen["observation"], mask=seen["action_mask"]))
        return RULES.move(int(logits.argmax()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=150_000)
    torch.set_num_threads(1)
    train(parser.parse_args().steps)
