"""What a user's network can ask for: features, a critic that sees the hidden cards, and arguments."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import st_agents
import st_env
import st_train
from contests import schotten
from st_agents._networks._torch import as_bytes, read_checkpoint
from st_train._ppo.collect import collect
from st_train._ppo.config import TrainConfig
from st_train._ppo.estimate import estimate
from st_train._ppo.start import first_network

NETS = """
import torch
from torch import nn

class Moves(nn.Module):
    def __init__(self, rules, width=8):
        super().__init__()
        self.score = nn.Sequential(nn.Linear(64, width), nn.ReLU(), nn.Linear(width, 1))
        self.value = nn.Linear(96, 1)

    def forward(self, features):
        return self.score(features.moves)[:, 0], self.value(features.table)[:, 0].tanh()

class All(Moves):
    def forward(self, history, features, mask, observation):
        assert history.dtype == torch.int64 and observation.dtype == torch.float32
        scores, value = super().forward(features)
        logits = torch.zeros(mask.shape).index_put((features.view, features.action), scores)
        return logits, value

class Judged(Moves):
    def __init__(self, rules):
        super().__init__(rules)
        self.judge = nn.LazyLinear(1)
        self.judge(torch.tensor(__import__("st_env").Batch(rules, 1).state()).float())

    def critic(self, observation, state):
        return self.judge(state)[:, 0].tanh()

class Peeking(Judged):
    seen = 0

    def forward(self, features):
        logits, value = super().forward(features)
        return logits, value * 0.5 + self.seen

    def critic(self, observation, state):
        self.seen = state.mean().item()
        return super().critic(observation, state)

class Column(Judged):
    def critic(self, observation, state): return self.judge(state)

class Plain(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.actor, self.critic = nn.LazyLinear(rules.num_actions), nn.LazyLinear(1)

    def forward(self, x, legal):
        return self.actor(x), self.critic(x)[:, 0].tanh()

class Blind(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.actor, self.value = nn.LazyLinear(rules.num_actions), nn.LazyLinear(1)

    def forward(self, x, legal):
        return self.actor(x), self.value(x)[:, 0].tanh()

class BlindlyJudged(Blind):
    def critic(self, observation, state): return self.forward(observation, None)[1]

class Renamed(Plain):
    def forward(self, features, legal):
        return super().forward(features, legal)
"""
TINY = {"rules": "st2", "games": 4, "minibatch": 64, "workers": 1, "monitor_games": 0}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("nets.py").write_text(NETS)


def weights(run):
    return read_checkpoint(run)["weights"]


@pytest.mark.parametrize(
    ("name", "more"), [("Moves", {"fork_turns": 1}), ("All", {}), ("Judged", {"opponent": "greedy"})]
)
def test_it_trains_resumes_and_plays(name, more):
    st_train.train(TINY | more, out="straight", network=f"nets.py:{name}", steps=400)
    st_train.train(TINY | more, out="halves", network=f"nets.py:{name}", steps=1)
    early = weights("halves")
    st_train.train(out="halves", resume=True, steps=400)
    torch.testing.assert_close(weights("halves"), weights("straight"), rtol=0, atol=0)
    assert all(
        not each.equal(early[key]) for key, each in weights("halves").items() if key.endswith("weight")
    )
    assert st_train.evaluate(f"nets.py:{name}@halves+search:20", "random", "st2", 2, workers=1).games == 2


def test_the_features_are_the_public_ones_scaled():
    network = first_network(TrainConfig(**TINY, network="nets.py:Moves")).network
    views, seen = st_env.Batch("st2", 3, seed=1).views(), []
    network.module.register_forward_pre_hook(lambda _, a, named: seen.append(named), with_kwargs=True)
    st_agents._networks.Policy("it", views.rules, network).act(views)
    for place, (got, public) in enumerate(zip(seen[0]["features"], st_agents.features(views), strict=True)):
        assert got.dtype == (torch.float32 if place < 3 else torch.int64)
        np.testing.assert_array_equal(got, public / 32 if place < 3 else public)


@pytest.mark.parametrize("opponent", [None, "random"])
def test_the_critic_gets_each_decisions_state_and_sets_its_advantage(opponent):
    start = first_network(TrainConfig(**TINY, network="nets.py:Judged", keep=1, advantage_lambda=1))
    rules, network, rng = start.config.rules, start.network, np.random.default_rng(0)
    rollout = collect(rules, network, rng, np.arange(4) % 2, opponent and st_agents.load(opponent, rules))
    deals = np.random.default_rng(0).bit_generator.random_raw(4).view(np.int64)
    first = rollout.steps[0]
    np.testing.assert_array_equal(
        first.inputs.states, st_env.Batch.from_deals(rules, deals).state()[first.games]
    )

    targets = (samples := estimate(rollout, network, start.config, rng)).targets
    results = np.concatenate([rollout.rewards[step.games, step.players] for step in rollout.steps])[
        samples.rows
    ]
    values = network.module.critic(None, torch.tensor(targets.states).float()).detach().numpy()
    assert np.corrcoef(targets.advantages, results - values)[0, 1] == pytest.approx(1, abs=1e-5)


def test_a_critic_that_gives_the_policys_own_value_changes_nothing():
    st_train.train(TINY, out="plain", network="nets.py:Blind", value_weight=2, steps=500)
    st_train.train(TINY, out="judged", network="nets.py:BlindlyJudged", value_weight=1, steps=500)
    torch.testing.assert_close(weights("judged"), weights("plain"), rtol=0, atol=1e-4)


def test_no_player_calls_the_critic():
    rows = []
    st_train.train(TINY, out="run", network="nets.py:Judged", steps=1, callback=rows.append)
    assert rows[-1]["loss/critic"] > 0
    Path("nets.py").write_text(NETS.replace("return self.judge(state)[:, 0].tanh()", "raise SystemExit"))
    with pytest.warns(UserWarning, match="has changed"):
        agent = st_agents.load("nets.py:Judged@run+search:20", "st2")
    assert len(agent.act(st_env.Batch("st2", 2, seed=0, history=True).views())) == 2


def test_a_layer_named_critic_is_no_critic():
    assert not first_network(TrainConfig(**TINY, network="nets.py:Plain")).network.has_critic


@pytest.mark.filterwarnings("ignore:.*has changed")
def test_a_stored_network_whose_observation_is_named_features_still_plays():
    st_train.train(TINY, out="run", network="nets.py:Plain", steps=1)
    Path("old.pt").write_bytes(as_bytes(read_checkpoint("run") | {"shape": {"code": "nets.py:Renamed"}}))
    views = st_env.Batch("st2", 3, seed=0).views()
    old, new = (st_agents.load(each, "st2") for each in ("nets.py:Renamed@old.pt", "nets.py:Plain@run"))
    np.testing.assert_array_equal(old.evaluate(views)[0], new.evaluate(views)[0])


@pytest.mark.parametrize(("network", "spelling"), [("mlp", "run"), ("nets.py:Moves", "nets.py:Moves@run")])
def test_the_checkpoint_keeps_the_arguments(network, spelling):
    st_train.train(TINY, out="run", network=network, network_args={"width": 24}, steps=1)
    assert any(24 in each.shape for each in st_agents.networks.load(spelling, "st2").parameters())
    st_train.train(out="run", resume=True, steps=300)
    st_train.train(TINY, out="further", init=spelling, steps=1)
    assert json.loads(Path("further/config.json").read_text())["network_args"] == {"width": 24}
    with pytest.raises(st_train.ConfigError, match=r"network_args cannot change: .* \{'width': 24\}"):
        st_train.train(TINY, out="wider", init=spelling, network_args={"width": 32}, steps=1)


@pytest.mark.parametrize(
    ("network", "setting", "cause"),
    [
        ("cards", "network_args={width=32}", "network_args is for mlp and your own"),
        ("mlp", "network_args={widht=32}", "did you mean 'width'"),
        ("mlp", "network_args=32", "network_args"),
        ("nets.py:Moves", "network_args={depth=2}", "unexpected keyword argument 'depth'"),
        ("nets.py:Moves", "prune=0.01", "prune must be 0"),
        ("nets.py:Peeking", "seed=1", "once its critic has seen the hidden cards"),
        ("nets.py:Column", "seed=1", "a critic's value of shape [7, 1]"),
    ],
)
def test_what_cannot_work_is_refused_before_any_file_is_written(network, setting, cause, capfd):
    status, _, error = schotten(
        capfd, "train", "--network", network, "--with", setting, "--steps", "1", "--out", "a"
    )
    assert status and cause in error and not Path("a").exists()
