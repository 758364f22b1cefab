"""TorchRL's PPO learns Schotten Totten 2 against the random bot, on the vector environment.

python examples/train_torchrl.py
schotten eval examples/train_torchrl.py:Bot random --rules st2
"""

import argparse
from pathlib import Path
from typing import Any

import gymnasium
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import EnvBase, GymWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import st_agents
import st_env

MODEL = Path("runs/torchrl/actor.pt")
GAMES, ROLLOUT = 64, 1024
RULES = st_env.rules("st2")


def make_env() -> EnvBase:
    games = gymnasium.make_vec(
        "st_agents:SchottenTotten2-v0",
        GAMES,
        rules=RULES,
        opponent="random",
        seat="random",
        autoreset_mode="SameStep",
        illegal="forfeit",  # The wrapper takes one unmasked step of its own, to learn what the infos hold.
    )
    return GymWrapper(games, categorical_action_encoding=True)


class Network(MLP):
    def __init__(self, outputs: int) -> None:
        super().__init__(out_features=outputs, num_cells=[64, 64])

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        return super().forward(observation.float())


def train(steps: int, seed: int = 0) -> None:
    torch.manual_seed(seed)
    env, network = make_env(), Network(RULES.num_actions)
    env.set_seed(seed)
    actor = ProbabilisticActor(
        TensorDictModule(network, ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},  # The wrapper takes the mask from the infos.
        distribution_class=lambda logits, mask: MaskedCategorical(logits=logits, mask=mask.bool()),
        return_log_prob=True,
    )
    critic = ValueOperator(Network(1), in_keys=["observation"])
    critic(actor(env.reset()))  # The first layers take their sizes from this.
    advantage = GAE(gamma=1.0, lmbda=0.95, value_network=critic, average_gae=True)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
    optimiser = torch.optim.Adam(ppo.parameters(), lr=1e-3)
    collector = Collector(env, actor, frames_per_batch=ROLLOUT, auto_register_policy_transforms=False)
    for seen, rollout in zip(range(ROLLOUT, steps + ROLLOUT, ROLLOUT), collector, strict=False):
        with torch.no_grad():
            samples = advantage(rollout).reshape(-1)
        for _ in range(2):
            for rows in torch.randperm(ROLLOUT).split(256):
                losses = ppo(samples[rows])
                optimiser.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                nn.utils.clip_grad_norm_(ppo.parameters(), 0.5)
                optimiser.step()
        if seen % (20 * ROLLOUT) == 0:
            results = rollout["next", "reward"][rollout["next", "done"]]
            print(f"{seen:,} steps: mean reward {results.mean():.2f} in {len(results)} games")
    MODEL.parent.mkdir(parents=True, exist_ok=True)
    torch.save(network.state_dict(), MODEL)


class Bot:
    """The saved actor as an agent."""

    def __init__(self) -> None:
        self.network = Network(RULES.num_actions)
        self.network.load_state_dict(torch.load(MODEL, weights_only=True))

    @torch.no_grad()
    def choose(self, view: dict[str, Any], legal: list[str]) -> str:
        seen = {key: torch.as_tensor(array) for key, array in st_agents.observe(view).items()}
        logits = self.network(seen["observation"]).masked_fill(seen["action_mask"] == 0, -torch.inf)
        return RULES.move(int(logits.argmax()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=150_000)
    torch.set_num_threads(1)
    train(parser.parse_args().steps)
