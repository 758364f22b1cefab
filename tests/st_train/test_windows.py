"""What Windows does otherwise, with mocks in its place."""

import builtins
import os
import subprocess
import sys

import pytest

import st_agents
import st_env
import st_train
from st_agents._outside import child
from st_env._support import write_atomically
from st_train._ppo import metrics

TINY = {"rules": "st2", "network": "odds", "games": 2, "workers": 1, "monitor_games": 0, "steps": 400}


def test_a_replace_that_is_refused_for_a_moment_does_not_end_a_run(tmp_path, monkeypatch):
    replace, refused = os.replace, set()

    def scanned(source, target):
        if str(target).startswith(str(tmp_path)) and target not in refused:
            refused.add(target)
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", scanned)
    assert st_train.train(TINY, out=tmp_path).finished and tmp_path / "checkpoint.pt" in refused


def test_a_file_that_stays_locked_is_named_and_left_whole(tmp_path, monkeypatch):
    write_atomically(tmp_path / "a", "old")
    monkeypatch.setattr("st_env._support.files._WAITS", (0, 0))
    monkeypatch.setattr(
        os, "replace", lambda *_: (_ for _ in ()).throw(PermissionError(13, "Access is denied"))
    )
    with pytest.raises(st_env.FileError, match="Access is denied"):
        write_atomically(tmp_path / "a", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.fixture
def spreadsheet(monkeypatch):
    """While it holds anything, metrics.csv is locked."""
    shown = [True]

    def opened(path, *arguments, **keywords):
        if shown:
            raise PermissionError(13, "Permission denied")
        return builtins.open(path, *arguments, **keywords)

    monkeypatch.setattr(metrics, "open", opened, raising=False)
    return shown


def test_rows_wait_while_a_spreadsheet_has_the_metrics_open(tmp_path, spreadsheet):
    log = metrics.Metrics(tmp_path / "metrics.csv", 0)
    log.add({"steps": 1, "seconds": 1})
    spreadsheet.clear()
    log.add({"steps": 2, "seconds": 2})
    assert [row["steps"] for row in metrics.read_metrics(tmp_path / "metrics.csv")] == [1, 2]


def test_a_run_ends_well_although_its_metrics_are_open_to_the_last(tmp_path, spreadsheet):
    with pytest.warns(match="metrics.csv is locked"):
        trained = st_train.train(TINY, out=tmp_path)
    (rest,) = tmp_path.glob("metrics-from-*.csv")
    assert trained.finished and metrics.read_metrics(rest)[-1]["steps"] == trained.steps


def test_a_program_starts_by_the_name_under_which_it_was_found(tmp_path, monkeypatch):
    script = tmp_path / "npx.cmd"
    script.write_text(
        f"#!{sys.executable}\nimport json\nprint(json.dumps({{'move': json.loads(input())['legal'][0]}}))\n"
    )
    script.chmod(0o755)
    monkeypatch.setattr("shutil.which", lambda name: str(script) if name == "npx" else None)
    game = st_env.Game("st1", seed=0)
    assert (
        st_agents.load("cmd:npx bot", "st1").choose(game.view(0), game.legal_moves()) == game.legal_moves()[0]
    )


def test_a_child_gets_a_process_group_and_is_ended_with_its_children(monkeypatch):
    start, flags, commands = subprocess.Popen, [], []

    def started(words, creationflags, **options):
        flags.append(creationflags)
        return start(words, **options)

    monkeypatch.setattr(child, "_IS_WINDOWS", True)
    monkeypatch.setattr(subprocess, "Popen", started)
    monkeypatch.setattr(subprocess, "run", lambda words, **_: commands.append(words))
    sleeper = child.Child([sys.executable, "-c", "import time; time.sleep(60)"])
    sleeper.kill()
    sleeper.close()
    assert flags == [0x200] and commands[0] == ["taskkill", "/F", "/T", "/PID", str(sleeper._process.pid)]
