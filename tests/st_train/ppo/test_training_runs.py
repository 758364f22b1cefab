import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import filelock
import psutil
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import st_agents
import st_env
import st_train
from st_agents._networks._torch.checkpoint import read_checkpoint
from st_train._ppo import learner, update
from st_train._ppo.config import TrainConfig, read_settings
from st_train.cli import main

ROOT = Path(__file__).parents[3]
TINY = {"rules": "st2", "games": 4, "minibatch": 64, "workers": 1, "monitor_games": 0, "pool_share": 0.3}
TINY |= {
    "network": "odds",
    "lane_width": 8,
    "trunk_width": 8,
    "move_width": 8,
    "save_seconds": 0,
    "device": "cpu",
}


def flags(**settings):
    return [f"--with={key}={value}" for key, value in (TINY | settings).items()]


def train(out, **settings):
    return st_train.train(TINY, out=out, **settings)


def assert_same_run(a, b):
    a, b = read_checkpoint(a), read_checkpoint(b)
    assert a["steps"] == b["steps"]
    torch.testing.assert_close(a["weights"], b["weights"], rtol=0, atol=0)
    for key in ("latest", "pool", "updates"):
        torch.testing.assert_close(a["training"][key], b["training"][key], rtol=0, atol=0)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_run_goes_straight_into_play_and_tensorboard(tmp_path, capsys):
    with pytest.raises(SystemExit) as end:
        main(
            [
                "train",
                "--out",
                str(tmp_path),
                "--steps",
                "300",
                "--set",
                "cauldrons=1",
                "--json",
                *flags(monitor_games=4, pool_share=0),
            ]
        )
    result = json.loads(capsys.readouterr().out)
    assert end.value.code == 0
    assert result["steps"] >= 300
    game = st_env.Game(st_env.rules("st2", cauldrons=1), seed=0)
    for spelling in (result["checkpoint"], str(tmp_path), f"{tmp_path}+search:50"):
        assert (
            st_agents.load(spelling, game.rules).choose(game.view(0), game.legal_moves())
            in game.legal_moves()
        )
    curves = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Tags()["scalars"]
    wanted = {"loss/policy", "loss/value", "policy/entropy", "policy/kl", "self_play/attacker_win_rate"}
    assert wanted | {"score/odds_as_player_0", "score/greedy_as_player_1"} <= set(curves)


def test_a_resumed_run_equals_a_straight_one_and_another_seed_does_not(tmp_path):
    train(tmp_path / "straight", steps=1500)
    train(tmp_path / "halves", steps=800)
    st_train.train(out=tmp_path / "halves", resume=True, steps=1500)
    assert_same_run(tmp_path / "straight", tmp_path / "halves")
    train(tmp_path / "other", steps=1500, seed=1)
    with pytest.raises(AssertionError):
        assert_same_run(tmp_path / "straight", tmp_path / "other")


KILLER = """
import json, os, random, signal, sys, time
import st_train
settings, out = json.loads(sys.argv[1]), sys.argv[2]
st_train.train(settings, out=out + "-warm", steps=1)
start = time.monotonic()
st_train.train(settings, out=out + "-straight")
span, rng = (time.monotonic() - start) / 16, random.Random(0)
for kill in range(20):
    if (child := os.fork()) == 0:
        st_train.train(settings, out=out, resume=os.path.exists(out + "/config.json"))
        os._exit(0)
    for _ in range(3000 * (kill == 8)):  # However slow the machine, the later kills find a checkpoint.
        time.sleep(0 if os.path.exists(out + "/checkpoint.pt") else 0.01)
    time.sleep(rng.uniform(0, span) * (0.1 if kill < 4 else 1.5))
    os.kill(child, signal.SIGKILL)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


def test_twenty_kills_change_nothing(tmp_path):
    """Each attempt is forked from a warm process, so kills land in training and saving, not in imports."""
    command = [sys.executable, "-c", KILLER, json.dumps(TINY | {"steps": 5000}), str(tmp_path / "run")]
    done = subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"}
    )
    codes = [int(code) for code in done.stdout.split()]
    assert set(codes) <= {0, -signal.SIGKILL}, done.stderr
    assert codes.count(-signal.SIGKILL) >= 10
    assert read_checkpoint(tmp_path / "run")["steps"] > 0
    assert st_train.train(out=tmp_path / "run", resume=True).finished
    assert_same_run(tmp_path / "run-straight", tmp_path / "run")
    assert not list(tmp_path.rglob("*.partial"))


def test_a_full_disk_spares_the_last_checkpoint(tmp_path, monkeypatch):
    train(tmp_path / "straight", steps=1500)
    train(tmp_path / "run", steps=500)
    before, sync = (tmp_path / "run" / "checkpoint.pt").read_bytes(), os.fsync

    def full(file):
        if os.fstat(file).st_size > 5000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(st_env.FileError, match="No space left"):
            train(tmp_path / "run", steps=1500, resume=True)
    assert (tmp_path / "run" / "checkpoint.pt").read_bytes() == before
    train(tmp_path / "run", steps=1500, resume=True)
    assert_same_run(tmp_path / "straight", tmp_path / "run")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_first(tmp_path, monkeypatch, number):
    iterate, handler = learner.Learner.iterate, signal.getsignal(number)

    def signalled(self):
        if self.updates == 2:
            signal.raise_signal(number)
        return iterate(self)

    monkeypatch.setattr(learner.Learner, "iterate", signalled)
    result = train(tmp_path, minutes=5, save_seconds=1000)
    assert not result.finished
    assert read_checkpoint(tmp_path)["training"]["updates"] == 3
    assert signal.getsignal(number) == handler


def test_a_loss_that_is_not_finite_stops_the_run_and_spares_the_checkpoint(tmp_path, monkeypatch):
    train(tmp_path, steps=300)
    before, loss = (tmp_path / "checkpoint.pt").read_bytes(), update.total_loss
    monkeypatch.setattr(update, "total_loss", lambda *args: (loss(*args)[0] * torch.nan, {}))
    with pytest.raises(update.Diverged, match="finite"):
        train(tmp_path, steps=3000, resume=True)
    assert (tmp_path / "checkpoint.pt").read_bytes() == before


def test_a_used_folder_is_refused_and_left_alone(tmp_path):
    train(tmp_path, steps=1)
    before = contents(tmp_path)
    with pytest.raises(st_train.ConfigError, match="add --resume"):
        train(tmp_path, steps=500)
    with pytest.raises(st_train.ConfigError, match="has seed = 0"):
        train(tmp_path, steps=500, resume=True, seed=1)
    with pytest.raises(st_train.ConfigError, match="has rules = st2"):
        train(tmp_path, steps=500, resume=True, rules="st1")
    with filelock.FileLock(tmp_path / ".lock"), pytest.raises(st_train.ConfigError, match="another run"):
        train(tmp_path, steps=500, resume=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--minutes", "0"], "minutes: input should be greater than 0"),
        (["--minutes", "nan"], "finite"),
        (["--with", "learning_rat=1"], "did you mean 'learning_rate'"),
        (["--with", "seat=1"], "needs a fixed opponent"),
        (["--with", "opponent=od"], "did you mean 'odds'"),
        (["--set", "cauldrons=2"], "other game"),
        (["--set", "lanes"], "name=value"),
        (["--init", "nowhere"], "no checkpoint at nowhere"),
        (["--device", "tpu"], "device"),
        (["--resume"], "no run to resume"),
        (["missing.toml"], "cannot read missing.toml"),
    ],
)
def test_bad_input_exits_with_two_and_writes_nothing(tmp_path, capsys, arguments, cause):
    with pytest.raises(SystemExit) as end:
        main(["train", "--out", str(tmp_path / "run"), *arguments])
    assert end.value.code == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_fault_in_a_configs_rules_names_that_key_once():
    with pytest.raises(st_train.ConfigError, match=r"^config: rules: cauldrons: "):
        read_settings({"rules": {"preset": "st2", "cauldrons": -1}})


def test_training_goes_on_from_a_network_of_another_variant(tmp_path):
    train(tmp_path / "a", steps=1)
    train(tmp_path / "b", steps=1, rules="st2-tactics-v0", init=tmp_path / "a", learning_rate=1e-9, seed=5)
    torch.testing.assert_close(*(read_checkpoint(tmp_path / run)["weights"] for run in "ab"))
    with pytest.raises(st_env.FileError, match="trained for st2"):
        train(tmp_path / "c", steps=1, rules="st1", init=tmp_path / "a")


def test_a_config_reads_the_same_however_it_was_saved(tmp_path):
    clean = 'minutes = 2\nmuon = false\n[rules]\npreset = "st2"\ncauldrons = 1\n'
    (tmp_path / "a.toml").write_text(clean)
    (tmp_path / "b.toml").write_text(clean.upper().replace("=", "  = "), encoding="utf-16", newline="\r\n")
    a, b = (TrainConfig(**read_settings(tmp_path / name)) for name in ("a.toml", "b.toml"))
    assert a == b
    assert (a.rules.cauldrons, a.minutes, a.muon) == (1, 2, False)


@pytest.mark.parametrize(
    "path", sorted((ROOT / "configs" / "train").glob("*.toml")), ids=lambda path: path.stem
)
def test_the_shipped_configs_are_valid(path):
    preset = (
        path.stem.removeprefix("zero-")
        .removeprefix("ppo-")
        .removesuffix("-start")
        .removesuffix("-ending")
        .replace("-mixed", "-tactics")
    )
    assert TrainConfig(**read_settings(path)).rules.preset == preset


def test_a_stored_run_of_format_1_plays_and_resumes(tmp_path):
    shutil.copytree(ROOT / "tests" / "samples" / "run", tmp_path / "run")
    steps = read_checkpoint(tmp_path / "run")["steps"]
    stored = json.loads((tmp_path / "run" / "analysis.json").read_text())
    moves, win = st_agents.load(tmp_path / "run", "st2").analyse(stored["view"])
    assert moves == pytest.approx(stored["moves"], abs=0.02)
    assert win == pytest.approx(stored["win"], abs=0.02)
    assert st_train.train(out=tmp_path / "run", resume=True, steps=steps + 1).steps > steps
    assert json.loads((tmp_path / "run" / "config.json").read_text())["prune"] == 0  # As when it began.


def test_torchrun_equals_local_workers_stopped_by_ctrl_c_and_resumed(tmp_path):
    """A run also ends with an error unless all its workers hold the same weights."""
    local, launched = tmp_path / "local", tmp_path / "launched"
    command = [
        sys.executable,
        "-m",
        "st_train",
        "train",
        "--out",
        str(local),
        "--minutes",
        "5",
        *flags(workers=2),
    ]
    with subprocess.Popen(command, start_new_session=True, stdout=subprocess.PIPE, text=True) as process:
        wait_for(lambda: (local / "checkpoint.pt").exists() or process.poll() is not None)
        os.killpg(process.pid, signal.SIGINT)
        assert "--resume" in process.communicate(timeout=120)[0]
    assert process.returncode == 130
    steps = read_checkpoint(local)["steps"] + 1000
    st_train.train(out=local, resume=True, steps=steps)
    torchrun = [sys.executable, "-m", "st_train.torchrun", "--nproc-per-node=2"]
    arguments = ["-m", "st_train", "train", "--out", str(launched), "--steps", str(steps), "--json", *flags()]
    done = subprocess.run(torchrun + arguments, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["finished"]
    assert_same_run(local, launched)


def test_a_run_that_loses_a_worker_says_so_and_keeps_its_checkpoint(tmp_path):
    others = set(psutil.Process().children())

    def kill_the_worker(row):
        for child in set(psutil.Process().children()) - others:
            child.kill()

    with pytest.raises(st_env.SchottenError, match=r"another worker .* has ended .* --resume"):
        st_train.train(TINY, out=tmp_path, workers=2, minutes=5, callback=kill_the_worker)
    assert read_checkpoint(tmp_path)["steps"] > 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads the threads' names from /proc")
def test_a_team_meets_in_any_temporary_folder_and_no_thread_of_it_outlives_training(tmp_path):
    # In a new process: what has been imported before the group meets decides it.
    script = f"""
import pathlib, st_train
st_train.train({TINY!r}, out="run", workers=2, steps=1, device="CPU")
print(*(path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")))
"""
    (spaced := tmp_path / "my temp é").mkdir()
    command, environment = [sys.executable, "-c", script], os.environ | {"TMPDIR": str(spaced)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    assert "python" in done.stdout and "gloo" not in done.stdout
