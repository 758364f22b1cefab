import json
import os
import shutil
import signal
from pathlib import Path

import pytest
import torch

import st_env
import st_train
from contests import schotten
from st_agents._networks._torch import read_checkpoint
from st_train._ppo.learner import Learner
from st_train._sweeps import running

ROOT = Path(__file__).parents[3]
RULES = st_env.rules(ROOT / "configs" / "mini-st2.toml")
TINY = {"rules": RULES, "network": "odds", "games": 4, "steps": 150, "workers": 1, "monitor_games": 2}
TINY |= {"lane_width": 8, "trunk_width": 8, "move_width": 8}


@pytest.fixture(autouse=True)
def _small_and_in_one_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(running, "cores", lambda: 1)
    monkeypatch.setattr(running, "_LEAST_GAMES", 20)


def weights(run):
    return read_checkpoint(run)["weights"]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_config_with_lists_trains_each_combination_and_ends_with_a_table_and_a_plot(capfd):
    Path("rates.toml").write_text("seed = [0, 1]\nlearning_rate = [0.004, 0.02]\nalso = ['st2']\n")
    flags = [f"--with={key}={value}" for key, value in TINY.items() if key != "rules"]
    code, output, _ = schotten(
        capfd, "train", "rates.toml", "--rules", ROOT / "configs" / "mini-st2.toml", *flags
    )
    out = Path("runs", "sweep-rates")
    assert code == 0 and (out / "curves.png").read_bytes().startswith(b"\x89PNG")
    groups = json.loads((out / "results.json").read_text())["groups"]
    assert [each["label"] for each in groups] == ["learning_rate=0.004", "learning_rate=0.02"]
    assert all(f"{each['scores']['greedy']:.1%}" in output and each["label"] in output for each in groups)

    runs = [out / f"learning_rate=0.02,seed={seed}" for seed in range(2)]
    assert groups[1]["runs"] == [*map(str, runs)] and groups[1]["games"] == 40
    results = [st_train.evaluate(run, "odds", RULES, 20, seed) for seed, run in enumerate(runs)]
    assert groups[1]["scores"]["odds"] == pytest.approx((results[0].score + results[1].score) / 2)
    low, high = groups[1]["intervals"]["odds"]
    assert low <= min(each.score for each in results) and max(each.score for each in results) <= high
    st_train.train(TINY, out="alone", seed=1, learning_rate=0.02, also=["st2"])
    torch.testing.assert_close(weights("alone"), weights(runs[1]), rtol=0, atol=0)


def test_a_stopped_sweep_goes_on_and_may_gain_seeds(monkeypatch, capfd):
    iterate = Learner.iterate

    def stopped_in_the_second_run(self):
        if self.config.seed == 1:
            signal.raise_signal(signal.SIGINT)
        return iterate(self)

    with monkeypatch.context() as patch:
        patch.setattr(Learner, "iterate", stopped_in_the_second_run)
        assert not st_train.sweep(TINY, out="out", seed=range(2)).finished
    first = Path("out/seed=0/checkpoint.pt").read_bytes()
    assert read_checkpoint("out/seed=1")["steps"] < TINY["steps"]
    code, output, _ = schotten(capfd, "train", "--out", "out", "--resume", "--with", "seed=[0,1,2]", "--json")
    assert code == 0 and len(json.loads(output)["groups"][0]["runs"]) == 3
    assert Path("out/seed=0/checkpoint.pt").read_bytes() == first
    st_train.train(TINY, out="alone", seed=1)
    torch.testing.assert_close(weights("alone"), weights("out/seed=1"), rtol=0, atol=0)

    before = contents()
    with pytest.raises(st_train.ConfigError, match=r"seed=0: .*keep = 0\.7, which a resume cannot change"):
        st_train.sweep(out="out", resume=True, keep=0.9)
    with pytest.raises(st_train.ConfigError, match="add --resume"):
        st_train.sweep(TINY, out="out", seed=[5])
    assert contents() == before


def test_runs_of_one_worker_train_side_by_side_and_a_users_network_is_scored(monkeypatch):
    monkeypatch.setattr(running, "cores", lambda: 2)
    shutil.copy(ROOT / "examples" / "my_net.py", "my_net.py")
    settings = {"rules": RULES, "games": 4, "steps": 1, "workers": 1, "monitor_games": 0}
    result = st_train.sweep(settings, out="out", network=["mlp", "my_net.py:Net"])
    assert [each.settings for each in result.groups] == [{"network": "mlp"}, {"network": "my_net.py:Net"}]
    assert result.groups[1].runs == [os.path.join("out", "network=my_net.py_Net,seed=0")]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"seed": []}, "seed lists no value"),
        ({"seed": [1, 1]}, "list each value once"),
        ({"seed": range(10**12)}, "more than the limit of 256"),
        ({"learning_rate": [0.1, -1]}, "learning_rate: input should be greater than 0"),
        ({"network": ["odds", "mlp"]}, "network=mlp,seed=0: lane_width is not a setting"),
        ({"network": torch.nn.Linear, "seed": [0]}, "as file.py:Class"),
        ({"seed": [0], "resume": True}, "no sweep to resume"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(settings, cause):
    with pytest.raises(st_train.ConfigError, match=cause):
        st_train.sweep(TINY, out="out", **settings)
    assert not os.listdir()


def test_train_points_to_sweep():
    with pytest.raises(st_train.ConfigError, match=r"seed lists values: st_train\.sweep"):
        st_train.train(TINY, out="out", seed=[0, 1])


def test_a_stored_sweep_goes_on():
    shutil.copytree(ROOT / "tests" / "samples" / "sweep", "out")
    assert [each.label for each in st_train.sweep(out="out", resume=True).groups] == ["keep=0.5", "keep=1"]
