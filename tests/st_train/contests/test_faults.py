"""Users' bots that hang, crash or exit, and commands that are stopped."""

import contextlib
import json
import os
import pickle
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import st_env
import st_train
from contests import SAMPLES, schotten
from st_agents import AgentError
from st_agents._networks import open_checkpoint
from st_agents._outside import child
from st_train import Unfinished, evaluate
from st_train._jobs import limited, own_agent, stopping_in_order

BOTS = """
import ctypes, os, pathlib, time

class Late:
    moves = 0

    def choose(self, view, legal):
        Late.moves += 1
        return self.fail() if Late.moves == 150 else legal[0]

class Hang(Late):
    def fail(self):
        time.sleep(3600)

class HangInC(Late):
    def fail(self):
        pathlib.Path("hanging").touch()
        ctypes.PyDLL(None).sleep(600)

class Abort(Late):
    def fail(self):
        os.abort()

class HardExit(Late):
    def fail(self):
        os._exit(0)

class Raises(Late):
    def fail(self):
        return {}["oops"]

class AtOnce:
    def choose(self, view, legal):
        os._exit(3)

class Stillborn(Late):
    def __init__(self):
        os.abort()

class Steady:
    def __init__(self):
        time.sleep(0.6)

    def choose(self, view, legal):
        time.sleep(0.04 * (not any(lane["sides"][0] for lane in view["lanes"])))
        return legal[0]

class Picky:
    def choose(self, view, legal):
        return "nonsense" if "G1" in view["hands"][view["viewer"]] else legal[0]

class First:
    def choose(self, view, legal):
        return legal[0]

class Spy:
    def choose(self, view, legal):
        assert vars(os).setdefault("seat", view["viewer"]) == view["viewer"]
        return legal[0]
"""
PROGRAM = """
import json, sys, time
for number, line in enumerate(sys.stdin):
    time.sleep(3600 * (number == 5))
    print(json.dumps({"move": json.loads(line)["legal"][0]}), flush=True)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bots.py").write_text(BOTS)
    Path("program.py").write_text(PROGRAM)


def started(*words):
    command = [sys.executable, "-m", "st_train", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for(condition, process=None):
    for _ in range(6000):
        if condition():
            return
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.02)
    pytest.fail("it never came to that")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("bot", "cause"),
    [("Hang", "no answer within 1 s"), ("Abort", "killed by signal 6"), ("HardExit", "exit code 0")],
)
def test_a_bot_that_dies_is_named_with_its_game_and_the_results_so_far(capfd, bot, cause):
    words = ("eval", f"bots.py:{bot}", "random", "--games", 400, "--workers", 1, "--move-seconds", 1)
    code, out, err = schotten(capfd, *words, "--json")
    result = json.loads(out)
    assert code == 2 and f"bots.py:{bot}" in err and cause in err
    assert 0 < result["games"] < 400 and not result["finished"]
    assert st_env.Game.from_record(result["failures"][0]["record"]).outcome is None
    assert all("launch.py" not in str(each.cmdline()) for each in psutil.Process().children())


def test_an_exception_comes_with_its_traceback(capfd):
    code, _, err = schotten(capfd, "eval", "bots.py:Raises", "random", "--workers", 1)
    assert code == 2 and "in choose" in err and 'return {}["oops"]' in err and "st_agents" not in err


def test_a_bot_that_dies_as_it_starts_is_refused_even_under_forfeit():
    with pytest.raises(AgentError, match=r"Stillborn was killed .* while starting up"):
        evaluate("bots.py:Stillborn", "random", on_fault="forfeit")


def test_the_limit_is_for_each_move_and_not_for_starting_up():
    assert evaluate("bots.py:Steady", "random", games=64, move_seconds=0.5, workers=1).faults == {}


def test_a_silent_bot_is_named_and_a_late_program_is_stopped(capfd, monkeypatch):
    program = f"cmd:{shlex.quote(sys.executable)} program.py"
    with pytest.raises(Unfinished, match=r"program\.py gave no answer within 0\.3 s"):
        evaluate(program, "random", move_seconds=0.3, workers=1)
    monkeypatch.setattr(child, "SILENT_SECONDS", 0.1)
    evaluate("bots.py:Steady", "random", games=1, workers=1)
    assert "bots.py:Steady has not answered" in capfd.readouterr().err


def test_a_forfeit_loses_just_the_games_with_a_fault():
    result = evaluate("bots.py:Picky", "random", games=60, on_fault="forfeit", save_games="games", workers=1)
    games = {path: st_env.Game.from_record(json.loads(path.read_text())) for path in Path("games").iterdir()}
    cut = {path: game for path, game in games.items() if game.outcome is None}
    assert result.games == len(games) == 60 and result.faults == {"bots.py:Picky": len(cut)}
    assert 0 < len(cut) < 60
    for path, game in cut.items():
        assert path.name.endswith(f"seat{game.player}-loss.json")
        assert "G1" in game.view(game.player)["hands"][game.player]


def test_a_crashed_bot_starts_again_and_forfeits_a_whole_match():
    result = evaluate("random", "bots.py:AtOnce", "st2", 2, match=True, on_fault="forfeit", workers=1)
    assert (result.score, result.faults) == (1, {"bots.py:AtOnce": 2})


def test_the_other_pairings_of_a_tournament_finish():
    with pytest.raises(Unfinished, match="AtOnce ended with exit code 3") as caught:
        st_train.tournament(["random", "greedy", "bots.py:AtOnce"], games=20, workers=1)
    assert [(each.agents, each.games) for each in caught.value.results.pairings] == [
        (("random", "greedy"), 20)
    ]
    failure = pickle.loads(pickle.dumps(caught.value.failures[0]))
    assert tuple(failure) == (failure.message, failure.record)


def test_no_process_of_a_bot_meets_both_seats():
    assert evaluate("bots.py:Spy", "bots.py:Spy", games=8, workers=1).games == 8


def test_a_training_opponent_and_one_at_the_table_run_apart():
    settings = {"steps": 400, "games": 8, "workers": 1, "monitor_games": 0, "monitor_seconds": 0}
    with pytest.raises(AgentError, match="Hang gave no answer within 1 s"):
        st_train.train(out="a", opponent="bots.py:Hang", move_seconds=1, **settings)
    rows = []
    st_train.train(out="b", opponent="bots.py:Picky", on_fault="forfeit", callback=rows.append, **settings)
    assert 0 < max(row.get("opponent/fault_rate", 0) for row in rows) <= 1
    game = st_env.Game("st1", 0)
    with pytest.raises(AgentError, match="AtOnce ended with exit code 3"):
        own_agent(limited("bots.py:AtOnce", 1), game.rules).choose(game.view(0), game.legal_moves())


def test_a_run_resumes_from_another_directory_and_records_its_opponent(monkeypatch, tmp_path):
    settings = {"games": 8, "workers": 1, "monitor_games": 0}
    st_train.train(out="run", opponent="bots.py:Spy", seat=0, steps=100, **settings)
    Path("bots.py").write_text(BOTS + "\n")
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    assert st_train.train(out="../run", resume=True, steps=400).steps >= 400
    kept = json.loads((tmp_path / "run/provenance.json").read_text())
    assert kept["version"] == st_env.__version__
    assert kept["hashes"]["bots.py:Spy"] != kept["resumed"][0]["hashes"]["bots.py:Spy"]


@pytest.mark.parametrize(
    "limits", [{"move_seconds": 0}, {"move_seconds": float("nan")}, {"on_fault": "skip"}]
)
def test_senseless_limits_are_refused(limits):
    with pytest.raises(st_env.SchottenError, match=r"above 0|stop or forfeit"):
        evaluate("random", "random", **limits)


def test_no_process_outlives_a_killed_command():
    with started("eval", "bots.py:HangInC", "random", "--games", 400, "--workers", 2) as command:
        wait_for(Path("hanging").exists, command)
        family = psutil.Process(command.pid).children(recursive=True)
        command.kill()
    assert len(family) >= 4
    wait_for(lambda: all(map(is_gone, family)))


def test_sigterm_keeps_a_tournaments_results():
    with started(
        "tournament", "random", "greedy", "bots.py:HangInC", "--out", "t", "--workers", 1
    ) as command:
        wait_for(Path("hanging").exists, command)
        command.terminate()
        assert "results so far" in command.communicate()[0] and command.returncode == 130
    assert json.loads(Path("t/tournament.json").read_text())["finished"] is False


def terminate_all(command):
    """As a scheduler does, in the worst order: the command itself is the last to hear of it."""
    leader = psutil.Process(command.pid)
    for process in leader.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.terminate()
    time.sleep(0.3)
    leader.terminate()


@pytest.mark.parametrize(("workers", "on_fault"), [(1, "forfeit"), (2, "stop")])
def test_sigterm_to_a_whole_job_saves_a_run_and_learns_nothing_from_the_dead_opponent(workers, on_fault):
    settings = {"opponent": "bots.py:First", "on_fault": on_fault, "workers": workers, "games": 2}
    settings |= {"network": "odds", "lane_width": 8, "monitor_games": 0, "save_seconds": 0}
    with started("train", "--out", "run", *(f"--with={key}={x}" for key, x in settings.items())) as command:
        wait_for(Path("run/checkpoint.pt").exists, command)
        terminate_all(command)
        assert "--resume" in command.communicate()[0] and command.returncode == 130
    stopped = open_checkpoint("run")
    st_train.train(settings, out="straight", steps=stopped["steps"])
    np.testing.assert_equal(stopped["weights"], open_checkpoint("straight")["weights"])


def test_sigterm_to_a_whole_job_is_no_fault_of_a_bot_in_a_contest():
    words = ("--games", 4000, "--workers", 2, "--on-fault", "forfeit", "--json")
    with started("eval", "bots.py:HangInC", "random", *words) as command:
        wait_for(Path("hanging").exists, command)
        terminate_all(command)
        out, errors = command.communicate()
    assert command.returncode == 130 and "Traceback" not in errors
    assert not out or json.loads(out)["faults"] == {}


def test_a_signal_during_the_first_compilation_saves_the_run(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "empty"))
    with started("train", "--workers", 1, "--out", "run") as command:
        assert "Compiling" in command.stderr.readline()
        time.sleep(1)
        command.terminate()
        assert "--resume" in command.communicate(timeout=60)[0] and command.returncode == 130
    assert open_checkpoint("run")["steps"] == 0


def test_a_signal_that_a_finaliser_swallows_is_repeated():
    class Swallows:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(KeyboardInterrupt), stopping_in_order():
        Swallows()
        wait_for(bool)


def test_a_second_ctrl_c_ends_a_run_whose_opponent_hangs():
    with started("train", "--with", "opponent=bots.py:HangInC", "--workers", 1, "--out", "run") as command:
        wait_for(Path("hanging").exists, command)
        command.send_signal(signal.SIGINT)
        time.sleep(0.5)
        command.send_signal(signal.SIGINT)
        assert command.wait(30) in (130, -signal.SIGINT)


def test_ctrl_c_ends_a_search_of_any_length():
    script = """
import os, signal, threading, st_agents, st_env
game = st_env.Game("st1", 0)
st_agents.load("ismcts:2", "st1").choose(game.view(0), game.legal_moves())
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    st_agents.load("ismcts:10000000", "st1").choose(game.view(0), game.legal_moves())
except KeyboardInterrupt:
    for thread in set(threading.enumerate()) - {threading.main_thread()}:
        thread.join()
    print("stopped")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=100)
    assert done.stdout == "stopped\n"


def test_a_stopped_exploit_keeps_its_networks_and_goes_on_to_the_same_result(capfd, monkeypatch):
    from st_train._contests import exploiters

    monkeypatch.setattr(exploiters, "_SHORTEST_STAGE", 100)
    words = (
        "exploit",
        "greedy",
        *("--search", 30),
        "--steps",
        400,
        "--with",
        "games=8",
        "--games",
        20,
        "--workers",
        1,
        "--json",
    )
    straight = json.loads(schotten(capfd, *words, "--out", "straight")[1])
    train, calls = exploiters.train_network, []

    def stopping(job):
        calls.append(job)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return train(job)

    monkeypatch.setattr(exploiters, "train_network", stopping)
    code, _, err = schotten(capfd, *words, "--out", "ex")
    assert code == 130 and "--resume" in err
    assert evaluate("ex/seat0.pt", "ex/seat1.pt", games=2).games == 2
    assert "began with another seed" in schotten(capfd, *words, "--out", "ex", "--resume", "--seed", 1)[2]
    resumed = json.loads(schotten(capfd, *words, "--out", "ex", "--resume")[1])
    assert all(resumed[key] == straight[key] for key in ("steps", "score_by_seat"))
    assert sorted(os.listdir("ex")) == [".lock", "exploit.json", "seat0.pt", "seat1.pt"]


def test_the_stored_samples_of_an_unfinished_exploit_and_a_provenance_still_open():
    os.mkdir("ex")
    shutil.copy(SAMPLES / "unfinished.zip", "ex")
    settings = {"games": 4, "lane_width": 8, "trunk_width": 8, "move_width": 8}
    result = st_train.exploit("random", games=2, steps=1, settings=settings, out="ex", resume=True, workers=1)
    assert result.steps[0] == 65
    st_train.train(out="run", opponent="random", steps=1, workers=1, monitor_games=0, **settings)
    shutil.copy(SAMPLES / "provenance.json", "run")
    assert st_train.train(out="run", resume=True, steps=200).finished
    assert json.loads(Path("run/provenance.json").read_text())["directory"] == "/no/such/place"
