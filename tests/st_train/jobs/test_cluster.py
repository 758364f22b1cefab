"""A real Dask scheduler and two workers on 127.0.0.1, in a folder that has none of the agents' files."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import distributed
import pytest

from contests import CHANCY_BOT, FAILING_BOT, untrained
from st_env import SchottenError
from st_train import Unfinished, evaluate, exploit, tournament
from st_train._contests import contest
from st_train._jobs import cluster
from st_train._jobs.call import JobError
from st_train._jobs.runner import Runner


@contextlib.contextmanager
def started(folder, workers):
    """The scheduler's address, and the processes with the scheduler's first."""
    dask, file, processes = [sys.executable, "-m", "dask"], folder / "scheduler.json", []
    options = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    options += ["--scheduler-file", file]
    commands = [["scheduler", "--port", "0"]] + [["worker", "--nthreads", "1", "--no-nanny"]] * workers
    environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder), "TMPDIR": str(folder)}
    try:
        for command in commands:
            processes.append(subprocess.Popen([*dask, *command, *options], cwd=folder, env=environment))
        deadline = time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline and processes[0].poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster"), 2) as (address, processes):
        yield address, processes


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(running, tmp_path, monkeypatch):
    address, processes = running
    with Runner(scheduler=address) as runner:
        pids = {pid for _, pid in runner.map(lambda _: time.sleep(0.05) or os.getpid(), range(24))}
    assert pids == {process.pid for process in processes[1:]}

    files = [Path("chancy.py"), Path(untrained(Path("net.pt"), "st2"))]
    files[0].write_text(CHANCY_BOT)
    agents, contents = ["greedy", "net.pt", "chancy.py:Bot"], [file.read_bytes() for file in files]
    local = tournament(agents, "st2", 30, workers=1)

    def on_the_cluster(kill_after):
        @contextlib.contextmanager
        def counter(shown):  # By now the agents have been read, so their files can go.
            played = []

            def count(games):
                played.append(games)
                if len(played) == kill_after:
                    processes[1].kill()

            for file in files:
                file.unlink()
            yield lambda *_: count

        for file, content in zip(files, contents, strict=True):
            file.write_bytes(content)
        monkeypatch.setattr(contest, "meter", counter)
        return tournament(agents, "st2", 30, scheduler=address)

    assert on_the_cluster(kill_after=None) == local
    assert on_the_cluster(kill_after=7) == local  # Of 18 jobs.
    assert processes[1].wait(10) < 0


def test_a_failing_bot_is_reported_as_it_is_locally(running):
    Path("failing.py").write_text(FAILING_BOT)
    endings = []
    for where in ({"workers": 1}, {"scheduler": running[0]}):
        with pytest.raises(Unfinished) as caught:
            evaluate("random", "failing.py:Raises", seed=2, **where)
        endings.append((caught.value.results, caught.value.failures))
    assert endings[0] == endings[1] and endings[0][0].games > 0


def test_training_on_a_worker_gives_the_local_networks(running):
    import torch

    from st_agents._networks._torch.checkpoint import read_checkpoint

    untrained(Path("net.pt"), "st1")
    options = {"games": 8, "steps": 300, "init": "net.pt", "settings": {"games": 8}, "search": 20}
    exploit("net.pt", **options, out="here", workers=1)
    exploit("net.pt", **options, out="there", scheduler=running[0])
    here, there, first = (
        read_checkpoint(name)["weights"] for name in ("here/seat1.pt", "there/seat1.pt", "net.pt")
    )
    assert all(torch.equal(here[name], there[name]) for name in here)
    assert not all(torch.equal(here[name], first[name]) for name in here)


def test_no_workers_and_a_lost_scheduler_are_clear_errors(tmp_path, monkeypatch):
    with started(tmp_path, 0) as (address, processes):
        with monkeypatch.context() as patch, pytest.raises(SchottenError, match="has had no worker"):
            patch.setattr(cluster, "VACANT_SECONDS", 0)
            evaluate("random", "random", scheduler=address)

        def jobs():
            yield 1
            processes[0].kill()

        monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
        with pytest.raises(JobError, match="lost the Dask scheduler"), Runner(scheduler=address) as runner:
            list(runner.map(abs, jobs()))


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "nonsense://127.0.0.1", "", " "):
            with pytest.raises(JobError, match="cannot reach a Dask scheduler"):
                evaluate("random", "random", scheduler=address)
