"""What differs on users' machines: systems, GPUs (mocked), terminals, file names and forks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import st_env
import st_train
from contests import CHANCY_BOT, schotten
from st_agents._networks._torch import choose_device
from st_train._ppo import process_group

TINY = {"games": 4, "monitor_games": 0, "steps": 1}
FORKED = """
import gymnasium, torch
torch.set_num_threads(2)
torch.ones(1000, 1000).square().sum()
make = lambda: gymnasium.make("st_agents:SchottenTotten2-v0", opponent="run")
envs = gymnasium.vector.AsyncVectorEnv([make], context="fork")
_, info = envs.reset(seed=0)
for _ in range(5):
    info = envs.step(info["action_mask"].argmax(axis=1))[4]
envs.close()
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def one_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)


def test_windows_trains_on_one_worker_and_gets_no_interface_name(monkeypatch):
    monkeypatch.delenv("GLOO_SOCKET_IFNAME", raising=False)
    monkeypatch.setattr(process_group, "cores", lambda: 4)
    assert process_group.default_workers("cpu") == 4
    monkeypatch.setattr(sys, "platform", "win32")
    process_group.keep_to_loopback()
    assert process_group.default_workers("cpu") == 1 and "GLOO_SOCKET_IFNAME" not in os.environ


def test_ranks_share_a_gpu(one_gpu, monkeypatch):
    monkeypatch.setattr(torch, "zeros", lambda *_, **__: None)
    monkeypatch.setenv("LOCAL_RANK", "3")
    assert choose_device("auto") == torch.device("cuda", 0)


def test_a_gpu_that_fails_is_refused_before_the_folder_is_touched(one_gpu, monkeypatch):
    def broken(*_, **__):
        raise RuntimeError("the driver is too old")

    monkeypatch.setattr(torch, "zeros", broken)
    with pytest.raises(st_env.SchottenError, match="cannot use cuda:0: the driver is too old"):
        st_train.train(TINY, out="run", workers=2)
    assert not Path("run").exists()


def test_a_worker_that_cannot_start_is_named_and_the_folder_can_be_used_again(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(process_group, "__package__", "missing")
        with pytest.raises(st_env.SchottenError, match="a training worker ended with exit code 1"):
            st_train.train(TINY, out="run", workers=2)
    assert st_train.train(TINY, out="run", workers=1).finished


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_torch_network_plays_in_a_process_that_was_forked_after_torch_used_threads():
    st_train.train(TINY, out="run", rules="st2", network="mlp", workers=1)
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    assert subprocess.run([sys.executable, "-c", FORKED], env=environment, timeout=120).returncode == 0


def test_a_name_that_the_terminal_cannot_show_costs_no_results():
    Path("中文.py").write_text(CHANCY_BOT)
    command = [sys.executable, "-m", "st_train", "eval", "中文.py:Bot", "random", "--games", "2"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.returncode == 0 and rb"\u4e2d\u6587.py:Bot" in done.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize(
    "line",
    [
        "eval BOT random --games 2 --save-games out",
        "tournament BOT random --games 2 --out out",
        "balance --agent BOT --games 4 --out out",
        "train --with opponent=BOT --with games=2 --with monitor_games=0 --steps 1 --workers 1 --out out",
    ],
    ids=lambda line: line.split()[0],
)
def test_a_file_name_in_latin_1_gets_its_results(capfd, line):
    Path(name := os.fsdecode(b"caf\xe9.py")).write_text(CHANCY_BOT)
    code, _, errors = schotten(capfd, *line.replace("BOT", f"{name}:Bot").split())
    assert code == 0 and any(Path("out").iterdir()), errors


@pytest.mark.filterwarnings("default")
def test_an_empty_config_is_pointed_out(capfd):
    Path("a.toml").write_text("# nothing yet\n")
    flags = [f"--with={key}={value}" for key, value in TINY.items()]
    code, _, errors = schotten(capfd, "train", "a.toml", "--workers", "1", *flags)
    assert code == 0 and errors.count("warning: a.toml is empty") == 1


def test_booleans_are_read_in_any_case_wherever_they_stand_and_texts_are_left_alone():
    text = """rules = { preset = "st2", retreat = False }  # = True
        a = [TRUE, False,
             True]
        b = "x = True,"
        c = '''
d = True
'''"""
    assert st_env._support.parse_toml(text, "") == {
        "rules": {"preset": "st2", "retreat": False},
        **{"a": [True, False, True], "b": "x = True,", "c": "d = True\n"},
    }
