"""`mlp` and users' networks, from training to play."""

import json
from pathlib import Path

import pytest
import torch

import st_agents
import st_env
import st_train
from contests import schotten
from st_agents._networks._torch.checkpoint import read_checkpoint
from st_agents.networks.mlp import Mlp

NETS = """
import torch, st_env
from torch import nn

class Net(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(8), nn.BatchNorm1d(8), nn.Dropout(0.5), nn.Tanh())
        self.body.eval()(torch.tensor(st_env.Batch(rules, 1).observe()).float())
        self.head, self.frozen = nn.Linear(8, rules.num_actions + 1), nn.Linear(8, 8).requires_grad_(False)

    def forward(self, observation, mask):
        assert observation.dtype == torch.float32 and mask.any(1).all()
        out = self.head(self.frozen(self.body(observation)))
        return self.answer(out[:, 1:].masked_fill(~mask, -torch.inf), out[:, 0].tanh())

    def answer(self, logits, value):
        return logits, value

class Recalling(Net):
    def __init__(self, rules):
        super().__init__(rules)
        self.events = nn.Embedding(len(rules.events) + 1, rules.num_actions, padding_idx=0)

    def forward(self, observation, mask, history):
        assert (history[:, :6, 1] >= mask.shape[1]).any(1).all()  # Each starts with cards that he got.
        logits, value = super().forward(observation, mask)
        return logits + self.events(history[..., 1] + 1).sum(1) / 10, value

class Narrow(Net):
    def answer(self, logits, value): return logits[:, 1:], value
class Column(Net):
    def answer(self, logits, value): return logits, value[:, None]
class Alone(Net):
    def answer(self, logits, value): return logits
class NotANumber(Net):
    def answer(self, logits, value): return logits, value * torch.nan
class Steep(Net):
    def answer(self, logits, value): return logits, (value * 0).sqrt()
class Raises(Net):
    def answer(self, logits, value): return logits @ logits
class NoRules(nn.Module):
    def __init__(self): ...
"""
TINY = {"rules": "st2", "games": 4, "minibatch": 64, "workers": 1, "monitor_games": 0, "pool_share": 0.5}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("nets.py").write_text(NETS)


def weights(run):
    return read_checkpoint(run)["weights"]


@pytest.mark.parametrize("network", ["mlp", "nets.py:Net", "nets.py:Recalling"])
def test_it_trains_resumes_and_plays(network):
    rows = []
    st_train.train(TINY, out="straight", network=network, steps=700, minibatch=10**6, callback=rows.append)
    st_train.train(TINY, out="halves", network=network, steps=300, minibatch=10**6)
    early = weights("halves")
    st_train.train(out="halves", resume=True, steps=700)
    torch.testing.assert_close(weights("halves"), weights("straight"), rtol=0, atol=0)
    changed = {name for name, each in weights("halves").items() if not torch.equal(each, early[name])}
    assert changed and not any("frozen" in name for name in changed)
    assert rows[-1]["policy/kl"] == pytest.approx(0, abs=1e-6)  # One gradient step for each update.
    spelling = "halves" if network == "mlp" else f"{network}@halves"
    for each in (spelling, f"{spelling}+search:30"):
        assert st_train.evaluate(each, "random", "st2", 2, workers=1).games == 2
    game = st_env.Game("st2", 0)
    assert st_agents.load(spelling, "st2").choose(game.view(0), game.legal_moves()) in game.legal_moves()
    st_train.train(TINY, out="further", init=spelling, steps=1)
    assert json.loads(Path("further/config.json").read_text())["network"] == network


def test_a_class_from_python_trains_on_two_workers():
    class Local(torch.nn.Module):
        def __init__(self, rules):
            super().__init__()
            self.logits = torch.nn.Parameter(torch.zeros(rules.num_actions))

        def forward(self, observation, mask):
            return self.logits.expand(len(mask), -1), observation[:, 0] * 0

    assert st_train.train(TINY | {"network": Local}, out="run", workers=2, steps=1).finished
    assert weights("run")["module.logits"].abs().sum() > 0
    assert st_train.train(out="run", network=Local, resume=True, workers=1, steps=600).finished


def test_a_checkpoint_never_imports_its_network():
    st_train.train(TINY, out="run", network="nets.py:Net", steps=1)
    Path("nets.py").write_text("open('ran', 'w')")
    for use in (
        lambda: st_agents.load("run", "st2"),
        lambda: st_train.train(TINY, out="b", init="run", steps=1),
    ):
        with pytest.raises(st_env.FileError, match=r"write nets\.py:Net@run$"):
            use()
    assert not Path("ran").exists()


def test_a_wrong_pairing_of_class_and_run_is_named():
    st_train.train(TINY, out="own", network="nets.py:Net", steps=1)
    st_train.train(TINY, out="mlp", network="MLP", steps=1)
    for spelling, cause in (
        ("nets.py:Recalling@own", "reads encoding"),
        ("nets.py:Net@mlp", "write just mlp"),
        ("nets.py:Net", "name its run too"),
        ("nets.py:Net@nowhere", "no checkpoint at nowhere"),
    ):
        with pytest.raises(st_env.SchottenError, match=cause):
            st_agents.load(spelling, "st2")
    for settings, cause in (
        ({"init": "mlp", "rules": "st2-tactics-v0"}, "do not fit mlp for st2-tactics-v0: size mismatch"),
        ({"init": "mlp", "network": "odds"}, "of the kind mlp"),
        ({"network": "mlp", "lane_width": 8}, "lane_width is not a setting of the network mlp"),
        ({"network": "odds", "depth": 1}, "depth is not a setting of the network odds"),
        ({"fork_temperature": 5}, "fork_temperature has no effect without fork_turns"),
        (
            {"fork_turns": 1, "fork_loss": "ranking", "pool_share": 0, "entropy": 1},
            "entropy has no effect with",
        ),
        ({"network": "odds", "head_width": 8}, "head_width is not a setting of the network odds"),
        ({"network": "nets.py:Recalling", "fork_turns": 1}, "reads the history"),
    ):
        with pytest.raises(st_env.SchottenError, match=cause):
            st_train.train(TINY, out="new", steps=1, **settings)
    with pytest.raises(st_train.ConfigError, match="has network = mlp"):
        st_train.train(out="mlp", resume=True, network="odds")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nets.py:Narrow", "logits of shape [7, 434] for 7 views, but must give [7, 435]"),
        ("nets.py:Column", "value of shape [7, 1]"),
        ("nets.py:Alone", "must return two tensors"),
        ("nets.py:NotANumber", "NaN or infinity in its value"),
        ("nets.py:Steep", "NaN or infinity in its gradients"),
        ("nets.py:Raises", "raised RuntimeError: mm: mat1 and mat2"),
        ("nets.py:NoRules", "cannot make the network nets.py:NoRules from the rules"),
        ("nets.py:Missing", "no attribute 'Missing'"),
        ("mpl", "did you mean 'mlp'"),
    ],
)
def test_a_bad_network_is_refused_before_training(name, cause, capfd):
    status, _, errors = schotten(capfd, "train", "--rules", "st2", "--network", name, "--out", "run")
    assert status == 2 and cause in errors
    assert not Path("run").exists()


def test_exploiters_and_studies_take_a_users_network():
    settings = {"games": 2, "network": "nets.py:Net"}
    st_train.exploit("random", "st2", 2, steps=1, search=30, settings=settings, out="ex", workers=1)
    assert st_train.tournament(["nets.py:Net@ex"], "st2", 2, workers=1).games == 2
    study = {"rules": "st2", "games": 4, "agents": [], "strength": False}
    study |= {"training": {"steps": 1, "seeds": 2, "settings": settings}}
    study |= {"exploiters": {"steps": 1, "games": 2, "settings": {"games": 2}}}
    report = st_train.balance(study, out="study", workers=1)
    assert "from scratch" in report["players"] and list(report["agent_files"]) == ["nets.py:Net"]
    assert st_train.balance(report["study"], out="study", workers=1) == report
    Path("nets.py").write_text(NETS + "# Changed")
    with pytest.raises(st_train.ConfigError, match=r"the file of nets\.py:Net"):
        st_train.balance(study, out="study", workers=1)


@pytest.mark.parametrize("preset", st_env.PRESETS)
def test_mlp_has_a_logit_of_its_own_for_each_action(preset):
    rules = st_env.rules(preset, claims="auto" if preset == "st1-2004" else "manual")
    assert sorted(Mlp(rules).order.tolist()) == list(range(rules.num_actions))
