"""A setting takes effect or is refused by name, and what a run records is what ran."""

import errno
import json
import os
from pathlib import Path

import numpy as np
import pytest

import st_agents
import st_env
import st_train
from contests import schotten
from st_agents._networks import open_checkpoint
from st_env._rules.ruleset import KEYS_BESIDE_RULES
from st_train._balance.study import Study
from st_train._ppo import learner
from st_train._ppo.config import TrainConfig

TINY = {"rules": "st2", "steps": 1, "games": 2, "workers": 1, "monitor_games": 0}
STUDY = {"rules": "st2", "agents": [], "games": 4, "strength": False, "along_training": False}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def recorded(run):
    return json.loads(Path(run, "config.json").read_text())


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("width", [96, 128])
def test_a_width_widens_the_default_network(width):
    st_train.train(TINY, out="run", lane_width=width)
    data = open_checkpoint("run")
    assert (data["network"], data["shape"]["lane"], recorded("run")["lane_width"]) == ("hybrid", width, width)


def test_ppo_is_widened_and_its_own_widths_are_recorded():
    st_train.train(TINY, out="run", init="ppo", lane_width=256, learning_rate=1e-9)
    config, view = recorded("run"), st_env.Game("st2", 0).view(0)
    assert [config[key] for key in ("init", "lane_width", "trunk_width")] == ["ppo-v3", 256, 256]
    wide, plain = (st_agents.load(each, "st2").analyse(view) for each in ("run", "ppo"))
    assert wide.moves == pytest.approx(plain.moves, abs=1e-3)
    st_train.train(config, out="again")  # What is recorded is a config like any other.
    assert recorded("again") == config


def test_a_study_can_retrain_the_ending_of_the_network_that_it_starts_from():
    training = {
        "init": "zero",
        "steps": 1,
        "seeds": 2,
        "settings": {"games": 2, "fork_turns": 1, "fork_deck": 4},
    }
    study = STUDY | {"training": training, "exploiters": False}
    st_train.balance(study, out="study", workers=1)
    assert len(list(Path("study").rglob("*.pt"))) == 2
    with pytest.raises(st_train.ConfigError, match="so it needs an init"):
        st_train.balance(study | {"training": training | {"init": "scratch"}}, out="new", workers=1)


def test_exploiters_and_studies_widen_ppo_too():
    settings = {"games": 2, "lane_width": 256}
    st_train.exploit(
        "random", "st2", 2, steps=1, search=30, init="ppo", settings=settings, out="ex", workers=1
    )
    training = {"steps": 1, "seeds": 2, "settings": settings}
    st_train.balance(STUDY | {"training": training, "exploiters": False}, out="study", workers=1)
    found = [open_checkpoint(path) for path in Path().rglob("*.pt")]
    assert [(each["network"], each["shape"]["lane"]) for each in found] == [("lookahead", 256)] * 4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"prune": 0.01}, "prune must be 0 for the network hybrid"),
        ({"init": "ppo", "prune": 0.01}, "prune must be 0"),
        ({"init": "ppo", "lane_width": 96}, "lane_width cannot be 96: ppo-v3 has 128"),
        ({"init": "ppo-v1", "lane_width": 128}, "lane_width cannot be 128: ppo-v1 has 96"),
        ({"network": "mlp", "lane_width": 96}, "lane_width is not a setting"),
        ({"init": "ppo+search"}, "init takes a network alone"),
        ({"init": "zero~0.5"}, "init takes a network alone"),
        ({"init": "odds"}, "init needs the spelling of a network"),
        ({"opponent": "odds", "fork_turns": 2}, "fork_turns has no effect with an opponent"),
        ({"opponent": "odds", "pool_share": 0.05}, "pool_share has no effect with an opponent"),
        ({"network": "mlp", "pool_size": 3}, "pool_size has no effect"),
        ({"fork_turns": 1, "pool_share": 0, "clip": 0.1}, "clip has no effect"),
        ({"on_fault": "forfeit"}, "on_fault has no effect without an opponent"),
        ({"train_mode": False}, "train_mode has no effect"),
        ({"steps": 101, "cool_until": 100}, "past cool_until"),
    ],
)
def test_a_setting_that_cannot_take_effect_is_refused(settings, cause):
    with pytest.raises(st_env.SchottenError, match=cause):
        st_train.train(TINY | settings, out="run")
    assert not os.listdir()


@pytest.mark.parametrize(
    ("key", "value"), [("lane_width", 8), ("pool_share", 0.1), ("monitor_games", 10), ("cool_until", 5)]
)
def test_exploits_and_studies_refuse_such_settings_before_any_work(key, value):
    with pytest.raises(st_train.ConfigError, match=key):
        st_train.exploit("odds", steps=10, init="ppo", settings={key: value}, out="ex")
    with pytest.raises(st_train.ConfigError, match=f"exploiters: .*{key}"):
        st_train.balance(STUDY | {"exploiters": {"settings": {key: value}}}, out="study")
    assert not os.listdir()


def test_a_run_ends_where_it_has_cooled_and_is_not_extended():
    result = st_train.train(TINY, out="run", minutes=60, cool_until=200)
    assert result.finished and 200 <= result.steps < 400
    before = contents()
    for budget in ({"steps": 1000}, {"minutes": 90}):
        with pytest.raises(st_train.ConfigError, match=r"past cool_until .* --init"):
            st_train.train(out="run", resume=True, **budget)
    assert contents() == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--with", "out=x"], "write --out"),
        (["--with", "callback=x"], "unknown key 'callback'"),
        (["--with", "seed=1", "--seed", "2"], "seed is given twice"),
        (["--with", "seed=1", "--with", "seed=2"], "gives 'seed' twice"),
        (["--set", "preset=st2"], "name a preset with --rules"),
    ],
)
def test_flags_that_clash_get_a_message(words, cause, capfd):
    code, _, errors = schotten(capfd, "train", *words)
    assert code == 2 and cause in errors and not os.listdir()


def test_a_resume_never_starts_anew_over_what_was_trained():
    with pytest.raises(st_train.ConfigError, match="no run to resume"):
        st_train.train(TINY, out="typo", resume=True)
    with pytest.raises(st_env.FileError, match="no unfinished exploit"):
        st_train.exploit("odds", out="typo", resume=True)
    assert not os.listdir()
    st_train.train(TINY, out="run")
    os.rename("run/checkpoint.pt", "best.pt")
    before = contents()
    with pytest.raises(st_train.ConfigError, match=r"checkpoint\.pt is missing"):
        st_train.train(out="run", resume=True, steps=100)
    assert contents() == before


def test_a_run_that_was_killed_before_its_first_save_begins_again(monkeypatch):
    update = learner.Learner.iterate
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(learner.Learner, "iterate", lambda self: exit() if self.updates else update(self))
        st_train.train(TINY, out="run", steps=300, monitor_games=2, monitor_seconds=0)
    assert (
        len(Path("run/metrics.csv").read_text().splitlines()) == 2 and not Path("run/checkpoint.pt").exists()
    )
    st_train.train(out="run", resume=True)
    st_train.train(TINY, out="straight", steps=300)
    np.testing.assert_equal(*(open_checkpoint(each)["weights"] for each in ("run", "straight")))


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_folder_that_refuses_locks_is_usable(number, monkeypatch):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    monkeypatch.setattr("st_train._balance.run._write_report", lambda *_: "written")
    with pytest.warns(match="cannot be locked"):
        assert st_train.train(TINY, out="run").finished
        assert st_train.balance(games=2, out="study") == "written"


def test_a_rules_file_passes_over_exactly_the_keys_of_configs_and_studies():
    keys = {*TrainConfig.model_fields, *Study.model_fields}
    assert keys - {"rules", "format"} == KEYS_BESIDE_RULES
    assert not keys & set(st_env.Rules.model_fields)
