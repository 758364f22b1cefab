"""Training and playing on a GPU: a simulated one, or with `pytest --cuda` a real one."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import st_agents
import st_env
import st_train
from learning import whole
from simulated_gpu import DEVICE, simulated_gpu
from st_agents._networks import ENCODINGS
from st_agents._networks._torch import DeviceBatch, read_checkpoint
from st_train._ppo import learner as learning
from st_train._ppo import placement
from st_train._ppo.collect import collect
from st_train._ppo.config import TrainConfig
from st_train._ppo.estimate import estimate
from st_train._ppo.hardware import Hardware
from st_train._ppo.objectives import clipped_objective, paired_objective, total_loss
from st_train._ppo.process_group import ProcessGroup
from st_train._ppo.sampling import Forking
from st_train._ppo.start import first_network

pytestmark = pytest.mark.filterwarnings("ignore:.*non-meta parameter")

TINY = {"rules": "configs/mini-st2.toml", "games": 4, "workers": 1, "monitor_games": 2, "pool_share": 0.5}
TINY["rules"] = st_env.rules(Path(__file__).parents[3] / TINY["rules"])


class Recurrent(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.events, self.memory = nn.Embedding(len(rules.events) + 1, 8), nn.LSTM(8, 8, batch_first=True)
        self.head = nn.Linear(8, rules.num_actions + 1)

    def forward(self, observation, mask, history):
        out = self.head(self.memory(self.events(history[..., 1] + 1))[0][:, -1])
        return out[:, 1:], out[:, 0].tanh()


class WithCritic(nn.Module):
    def __init__(self, rules):
        super().__init__()
        self.move, self.table, self.state = nn.Linear(64, 1), nn.Linear(96, 1), nn.LazyLinear(1)
        self.state(torch.from_numpy(st_env.Batch(rules, 1).state()).float())

    def forward(self, features):
        return self.move(features.moves)[:, 0], self.table(features.table)[:, 0].tanh()

    def critic(self, observation, state):
        return self.state(state / 100)[:, 0].tanh()


@pytest.fixture
def is_real(request):
    return request.config.getoption("--cuda")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def transfers(monkeypatch):
    with simulated_gpu(monkeypatch) as counts:
        yield counts


@pytest.fixture
def gpu(request, is_real):
    if is_real:
        return torch.device("cuda", 0)
    request.getfixturevalue("transfers")
    return DEVICE


def recorded(run="run"):
    return json.loads(Path(run, "config.json").read_text())


@pytest.mark.parametrize(
    "settings",
    [
        {"network": "cards"},
        {"network": "hybrid", "rules": "st1"},
        {"network": "odds"},
        {"network": "mlp"},
        {"network": WithCritic},
    ],
    ids=str,
)
def test_a_playing_step_is_two_transfers_and_a_minibatch_is_none(settings, transfers, monkeypatch):
    settings, code = TINY | {"minibatch": 8} | settings, settings["network"]
    settings["network"] = code if isinstance(code, str) else None
    network, _, config, _ = first_network(TrainConfig(**settings), code=code)
    learner, seen = learning.Learner(config, network, ProcessGroup(), None, Hardware(DEVICE, 2, 2)), {}

    def count(name):
        def counted(*arguments, **keywords):
            transfers.clear()
            result = function(*arguments, **keywords)
            seen[name] = result, dict(transfers)
            return result

        function = getattr(learning, name)
        monkeypatch.setattr(learning, name, counted)

    for name in ("collect", "estimate", "update"):
        count(name)
    learner.iterate()
    (rollout, playing), (samples, estimating), (_, updating) = seen.values()
    assert playing == {"up": len(rollout.steps), "down": len(rollout.steps)}
    assert sum(estimating.values()) == 2 * network.has_critic + bool(config.prune)
    assert len(samples.rows) > 2 * config.minibatch and updating == {"up": 1, "down": 1}


@pytest.mark.parametrize("number", ENCODINGS)
def test_views_arrive_as_they_were_encoded(number, gpu):
    views = st_env.Batch("st1-tactics", 70, seed=0, history=True).views()
    wanted = ENCODINGS[number](views)
    for batch in (DeviceBatch.encode(ENCODINGS[number], views, gpu, 2)[1], DeviceBatch.of(wanted, gpu)):
        found = [each.cpu().numpy() for each in (*batch.by_view, *batch.by_move, batch.owners, batch.actions)]
        np.testing.assert_equal(found, [*wanted.by_view, *wanted.by_move, wanted.owners, wanted.actions])


@pytest.mark.parametrize(("dtype", "error"), [(torch.float32, 0.002), (torch.bfloat16, 0.3)])
@pytest.mark.parametrize(
    "settings",
    [
        {"init": "ppo", "rules": "st1", "fork_turns": 2, "depth": 1},
        {"init": "zero", "rules": "st2-tactics-v1"},
        {"init": "ppo-v1", "rules": "st1-tactics"},
    ],
)
def test_the_gradient_is_that_of_the_cpus_kernels(settings, dtype, error, gpu, is_real, monkeypatch):
    if dtype == torch.bfloat16 and not is_real:
        pytest.skip("only a real GPU shows how it rounds")
    monkeypatch.setattr(
        "st_agents._networks._torch.designed.fast_dtype",
        lambda device: torch.float32 if device.type == "cpu" else dtype,
    )
    network, _, config, _ = first_network(TrainConfig(device="cpu", **settings))
    rng, paired = np.random.default_rng(0), config.fork_turns > 0
    seats, forking = np.zeros(16 if is_real else 2, int), Forking(0.7, 2.5, 3, None) if paired else None
    rollout = collect(config.rules, network, rng, seats, prune=config.prune, forking=forking)
    batch, targets = whole(estimate(rollout, network, config, rng))

    def gradient(device):
        twin, objective = network.copy().to(device), paired_objective if paired else clipped_objective
        by_view, by_move = (tuple(x.to(device) for x in each) for each in (batch.by_view, batch.by_move))
        there = DeviceBatch(
            by_view, by_move, batch.counts.to(device), batch.actions.to(device), batch.grid_rows
        )
        total_loss(twin, there, targets._make(x.to(device) for x in targets), objective, config, 0.02)[
            0
        ].backward()
        return torch.cat([each.grad.flatten().cpu() for each in twin.parameters() if each.grad is not None])

    wanted = gradient("cpu")
    assert (gradient(gpu) - wanted).norm() / wanted.norm() < error


@pytest.mark.parametrize(
    "settings",
    [
        {"network": "odds"},
        {"network": "hybrid", "fork_turns": 2},
        {"network": "lookahead", "init": "zero", "fork_turns": 1, "fork_deck": 9, "fork_loss": "ranking"},
        {"network": "hybrid", "workers": 2},
        {"init": "zero", "network": "hybrid", "lane_width": 128, "opponent": "ppo-v1", "pool_share": 0},
        {"network": "mlp", "opponent": "greedy", "pool_share": 0},
        {"network": Recurrent},
    ],
    ids=str,
)
def test_a_run_moves_between_the_gpu_and_the_cpu(settings, gpu, is_real):
    if not is_real and (settings.get("workers") or settings["network"] is Recurrent):
        pytest.skip("the simulation has neither other processes nor an LSTM")
    steps, before = 0, None
    for device in ("cuda", "cpu", "cuda"):
        given = TINY | {"monitor_games": 2 * is_real} | settings
        steps = st_train.train(given, out="run", resume=steps > 0, steps=steps + 1, device=device).steps
        weights = read_checkpoint("run")["weights"]
        stored = torch.load("run/checkpoint.pt", weights_only=True)["training"]["latest"]
        assert recorded()["device"] == device and {each.device.type for each in stored.values()} == {"cpu"}
        assert before is None or any(not torch.equal(weights[name], before[name]) for name in weights)
        before = weights


@pytest.mark.parametrize(("of_gpu", "wanted"), [(3.9, ["cpu", 4, 128]), (4.1, ["cuda", 1, 8192])])
def test_auto_takes_the_faster_device_with_its_sizes(of_gpu, wanted, transfers, monkeypatch):
    monkeypatch.setattr("st_train._ppo.process_group.cores", lambda: 4)
    monkeypatch.setattr(
        placement, "steps_per_second", lambda config, _: of_gpu if config.device == "cuda" else 1
    )
    network, _, config, _ = first_network(TrainConfig(minutes=10))
    config = placement.placed(config, network, may_resize=True)
    assert [config.device, config.workers, config.games] == wanted


def test_auto_tries_both_devices_and_trains_as_if_it_had_not(gpu):
    st_train.train(TINY, out="auto", steps=1, monitor_games=0)
    st_train.train(TINY, out="named", steps=1, monitor_games=0, device=recorded("auto")["device"])
    torch.testing.assert_close(*(read_checkpoint(run)["weights"] for run in ("auto", "named")))


@pytest.mark.parametrize(
    ("settings", "gigabytes", "sizes"),
    [
        ({"minutes": 5}, 80, (8192, 4096)),
        ({"minutes": 5}, 8, (2048, 1024)),
        ({"minutes": 5, "fork_turns": 2}, 80, (2048, 1024)),
        ({"steps": 500_000}, 80, (128, 512)),
        ({"minutes": 5, "games": 100}, 80, (100, 512)),
        ({"minutes": 5, "minibatch": 100}, 80, (8192, 100)),
        ({"minutes": 5, "opponent": "odds"}, 80, (128, 512)),
    ],
)
def test_the_sizes_suit_the_memory_and_the_budget(settings, gigabytes, sizes):
    config = placement.sized_for_gpu(first_network(TrainConfig(**settings)).config, False, gigabytes << 30)
    assert (config.games, config.minibatch) == sizes


@pytest.mark.parametrize("network", ["cards", "mlp"])
@pytest.mark.parametrize(("is_learning", "key"), [(False, "games"), (True, "minibatch")])
def test_running_out_of_memory_names_the_setting_and_keeps_the_checkpoint(
    network, is_learning, key, gpu, monkeypatch
):
    settings = TINY | {"network": network, "minibatch": 64, "monitor_games": 0, "device": "cuda"}
    st_train.train(settings, out="run", steps=1)
    before, linear = Path("run/checkpoint.pt").read_bytes(), nn.functional.linear

    def greedy_for_memory(x, *weights):
        if torch.is_grad_enabled() == is_learning and len(x) > 1:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return linear(x, *weights)

    with monkeypatch.context() as patch:
        patch.setattr(learning.Learner, "warm_up", lambda _: None)
        patch.setattr(nn.functional, "linear", greedy_for_memory)
        with pytest.raises(
            st_train.ConfigError, match=f"ran out of memory: lower {key} .*{key}={settings[key] // 2}"
        ):
            st_train.train(out="run", resume=True, steps=10_000)
    assert Path("run/checkpoint.pt").read_bytes() == before
    steps = read_checkpoint("run")["steps"]
    assert st_train.train(out="run", resume=True, steps=steps + 1, **{key: settings[key] // 2}).steps > steps
    assert recorded()[key] == settings[key] // 2


def test_a_network_learns_from_scratch_and_then_plays_on_the_cpu(is_real):
    if not is_real:
        pytest.skip("the simulation is too slow for it")
    st_train.train(rules="st2", network="cards", out="run", steps=100_000, device="cuda", monitor_games=0)
    game = st_env.Game("st2", 0)
    assert st_agents.load("run", "st2").choose(game.view(0), game.legal_moves()) in game.legal_moves()
    assert st_train.evaluate("run", "random", "st2", 200, workers=1).score > 0.8


def contests(**where):
    rules, where = TINY["rules"], where | {"workers": 1}
    study = {"rules": rules, "agents": [], "games": 4, "strength": False, "exploiters": False}
    study |= {"along_training": False, "training": {"steps": 1, "seeds": 2, "settings": {"games": 2}}}
    yield lambda: st_train.evaluate("zero", "greedy", rules, 300, **where).score
    yield (
        lambda: st_train.exploit("greedy", rules, 2, steps=1, search=30, settings={"games": 2}, **where).games
    )
    yield lambda: st_train.balance(study, **where)["games"]


def test_contests_studies_and_exploiters_use_the_gpu_only_when_asked(request, gpu, is_real):
    def use():
        if is_real:
            return torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        return request.getfixturevalue("transfers")["down"]

    for on_cpu, on_gpu in zip(contests(), contests(device="cuda"), strict=True):
        before, wanted = use(), on_cpu()
        assert use() == before
        assert on_gpu() == pytest.approx(wanted, abs=0.01)
        assert use() > before
