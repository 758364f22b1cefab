"""The runner in this process and on a pool, and agents that travel."""

import itertools
import os
import pickle
import random
import subprocess
import sys
import threading
import time

import psutil
import pytest

import st_env
from contests import untrained
from st_agents import AgentError
from st_env import SchottenError
from st_train._jobs import runner
from st_train._jobs.agents import entered, seated
from st_train._jobs.call import JobError
from st_train._jobs.runner import Runner

RULES = st_env.rules("st1")
BOT = "class Bot:\n    def choose(self, view, legal):\n        return legal[-1]\n"


@pytest.fixture(scope="module")
def pool():
    with Runner(2) as shared:
        yield shared


def test_results_come_as_they_finish_or_in_order(pool, tmp_path):
    def job(number):  # Job 0 cannot end before job 2 has begun, and so not before job 1 has ended.
        (tmp_path / str(number)).touch()
        while number == 0 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return number * number

    results = pool.map(job, range(3))
    assert sorted([next(results), next(results)]) == [(1, 1), (2, 4)]
    (tmp_path / "go").touch()
    assert list(results) == [(0, 0)]


def test_jobs_are_read_only_a_little_ahead(pool):
    endless = itertools.count()
    assert len(list(itertools.islice(pool.map(abs, endless), 5))) == 5
    assert next(endless) <= 5 + 2 * runner.JOBS_PER_SLOT


def test_an_error_comes_back_with_its_record(pool):
    def job(number):
        if number == 3:
            error = AgentError("no")
            error.record = {"moves": []}
            raise error
        time.sleep(0.02)

    with pytest.raises(AgentError) as caught:
        list(pool.map(job, range(9)))
    assert (str(caught.value), caught.value.record) == ("no", {"moves": []})


def test_a_dead_worker_is_a_clear_error():
    with Runner(2) as doomed, pytest.raises(JobError, match="worker process ended with exit code 7"):
        list(doomed.map(os._exit, [7]))


def test_small_work_stays_here_until_it_proves_large(monkeypatch):
    monkeypatch.setattr(runner, "cores", lambda: 2)
    with Runner() as default:
        assert {pid for _, pid in default.map(lambda _: os.getpid(), range(3), seconds=1)} == {os.getpid()}
        monkeypatch.setattr(runner, "POOL_SECONDS", 0.2)
        results = dict(default.map(lambda _: time.sleep(0.25) or os.getpid(), range(2), seconds=0))
    assert results[0] == os.getpid() != results[1]
    assert not psutil.pid_exists(results[1])


def test_an_unguarded_script_works_and_its_workers_die_with_it(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, time\n"
        "from st_train._jobs import Runner\n"
        "def job(seconds):\n"
        "    print('noise'), os.write(1, b'noise'), time.sleep(seconds)\n"
        "    return os.getpid(), os.environ['OMP_NUM_THREADS']\n"
        "with Runner(2) as runner:\n"
        "    for _, result in runner.map(job, [600, 0]):\n"
        "        print(*result, flush=True)\n"
    )
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, stdout=subprocess.PIPE) as script:
        try:
            pid, threads = map(int, script.stdout.readline().split())
            workers = psutil.Process(script.pid).children()
        finally:
            script.kill()
    assert threads == 1 and pid in [worker.pid for worker in workers]
    assert len(workers) == 4  # Each has a guard.

    def alive(worker):
        try:
            return worker.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(alive, workers)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(alive, workers))


@pytest.mark.parametrize("arguments", [(0,), (10**6,), (2, "tcp://127.0.0.1:1")])
def test_senseless_workers_are_refused(arguments):
    with pytest.raises(SchottenError, match="workers"):
        Runner(*arguments)


@pytest.mark.parametrize("spelling", ["travelling_bot.py:Bot", "travelling_bot:Bot"])
def test_a_bot_travels_without_its_file(spelling, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "travelling_bot.py").write_text(BOT)
    sent = pickle.dumps(entered(spelling, RULES))
    (tmp_path / "travelling_bot.py").unlink()
    sys.modules.pop("travelling_bot", None)
    agent = pickle.loads(sent).load(RULES)
    assert (agent.name, agent.choose({}, ["R1@1", "R2@1"])) == (spelling, "R2@1")


def test_a_network_plays_on_one_thread_and_the_callers_setting_comes_back(tmp_path):
    import torch

    before, ref = torch.get_num_threads(), entered(untrained(tmp_path / "net.pt", RULES), RULES)
    (tmp_path / "net.pt").unlink()
    torch.set_num_threads(2)
    with seated([ref], RULES, 0):
        during = torch.get_num_threads()
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (during, after) == (1, 2)


def test_built_in_agents_are_kept_and_users_bots_are_made_anew():
    class Counting:
        calls = 0

        def choose(self, view, legal):
            self.calls += 1
            return legal[self.calls]

    def agent(spec):
        with seated([spec], RULES, 0) as (loaded,):
            return loaded

    assert agent(entered("odds", RULES)) is agent(entered("odds", RULES))
    ref = entered(Counting(), RULES)
    game = st_env.Game(RULES, 0)
    assert [agent(ref).choose(game.view(0), game.legal_moves()) for _ in range(2)] == 2 * game.legal_moves()[
        1:2
    ]
    locked = Counting()
    locked.lock = threading.Lock()
    assert entered(locked, RULES).code.bound is locked


@pytest.mark.parametrize("is_bound", [False, True])
def test_global_generators_are_seeded_for_a_users_bot_and_put_back(is_bound):
    class Chancy:
        lock = threading.Lock() if is_bound else None

        def choose(self, view, legal):
            return random.choice(legal)

    def moves(seed):
        with seated([entered(Chancy(), RULES)], RULES, seed) as (agent,):
            return [agent.choose(game.view(0), game.legal_moves()) for _ in range(5)]

    game = st_env.Game(RULES, 0)

    before = random.getstate()
    assert moves(1) == moves(1) != moves(2)
    assert random.getstate() == before
