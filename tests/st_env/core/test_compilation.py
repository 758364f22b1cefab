"""The compiler, its cache, and child processes."""

import gc
import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import st_env
from playthrough import GOLDEN
from st_env._core import jit, loops

CALLEE = """
from st_env._core.jit import inner

@inner
def scaled(x: int) -> int:
    return x * {factor}
"""
CALLER = """
from callee import scaled
from st_env._core.jit import kernel

@kernel
def compute(x: int) -> int:
    return scaled(x)

print(compute(7), "cached" if compute.stats.cache_hits else "compiled")
"""
SCORES = """
import hashlib, st_agents, st_env

batch = st_env.Batch("st1", 64, seed=0)
for _ in range(20):
    batch.step(batch.random_actions())
print(hashlib.sha256(st_agents.load("odds", "st1")._score(batch.views()).scores).hexdigest())
"""
CHILDREN = """
import multiprocessing, sys, threading
import st_env

def play(batch):
    for _ in range(80):
        batch.step(batch.random_actions())
    return batch.observe().tobytes()

if __name__ == "__main__":
    game = st_env.Game("st2", seed=0)
    game.play(game.legal_moves()[0])
    play(st_env.Batch("st2", 8, seed=0))
    print(threading.active_count())
    batch = st_env.Batch("st2", 8, seed=0, threads=2)
    play(batch)
    results = []
    for method in sys.argv[1:]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            results.append(pool.apply_async(play, [batch]).get(timeout=200))
    print(results == [play(batch)] * len(results))
"""


def run(*arguments, **environment):
    command = [sys.executable, "-B", *map(str, arguments)]
    result = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=500
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def tiny_kernel(folder, factor, cache):
    (folder / "callee.py").write_text(CALLEE.format(factor=factor))
    (folder / "caller.py").write_text(CALLER)
    return run(folder / "caller.py", NUMBA_CACHE_DIR="", XDG_CACHE_HOME=str(cache), NUMBA_DISABLE_JIT="0")


def test_an_edit_to_a_callee_in_another_file_takes_effect_with_a_warm_cache(tmp_path):
    results = [tiny_kernel(tmp_path, factor, tmp_path / "cache") for factor in (2, 2, 3)]
    assert results == ["14 compiled", "14 cached", "21 compiled"]


def test_each_signature_and_processor_has_a_file_that_no_other_process_can_take(tmp_path):
    """Starts that overlap see none of each other's files, as these do, which begin in separate folders."""
    (tmp_path / "callee.py").write_text(CALLEE.format(factor=2))
    (tmp_path / "caller.py").write_text(
        CALLER.replace("compute(7)", "compute(eval(sys.argv[1]))").replace(
            "from callee", "import sys\nfrom callee"
        )
    )
    starts = [("7", ""), ("True", ""), ("7", "generic")]

    def start(argument, processor, cache):
        chosen = {"NUMBA_CPU_NAME": processor} if processor else {}
        return run(tmp_path / "caller.py", argument, NUMBA_CACHE_DIR=str(tmp_path / cache), **chosen)

    for number, each in enumerate(starts):
        start(*each, str(number))
        shutil.copytree(tmp_path / str(number), tmp_path / "shared", dirs_exist_ok=True)
    assert len(list(tmp_path.glob("shared/**/*.nbc"))) == 3
    assert [start(*each, "shared") for each in starts] == ["14 cached", "2 cached", "14 cached"]


def test_a_truncated_file_in_the_cache_is_compiled_again(tmp_path):
    tiny_kernel(tmp_path, 2, tmp_path / "cache")
    (damaged,) = tmp_path.rglob("*.nbc")
    damaged.write_bytes(damaged.read_bytes()[:40])
    assert [tiny_kernel(tmp_path, 2, tmp_path / "cache") for _ in range(2)] == ["14 compiled", "14 cached"]


def test_an_edit_to_the_core_moves_the_cache_of_other_kernels(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "__file__", str(tmp_path / "jit.py"))
    monkeypatch.setattr(jit.config, "CACHE_DIR", str(tmp_path))
    folders = set()
    for text in ("KIND = 256", "KIND = 512"):
        (tmp_path / "layout.py").write_text(text)
        folders.add(jit._cache_folder.__wrapped__(tmp_path / "other_kernels"))
    assert len(folders - {None}) == 2


def test_with_nowhere_to_write_kernels_compile_uncached(tmp_path):
    (tmp_path / "file").touch()
    assert tiny_kernel(tmp_path, 2, cache=tmp_path / "file" / "cache") == "14 compiled"
    assert not list(tmp_path.rglob("*.nbc"))


def test_a_process_that_compiles_rounds_as_one_that_loads(tmp_path):
    cold, warm = (run("-c", SCORES, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert cold == warm


@jit.inner
def doubled(x: int) -> int:
    return 2 * x


@jit.inner
def quadrupled(x: int) -> int:
    return doubled(doubled(x))


@jit.inner
def never_doubled(x: int) -> int:
    return doubled(x) if x - x else x


def test_a_callee_is_linked_though_its_first_call_is_optimised_away(monkeypatch):
    monkeypatch.setattr(jit, "_cache_folder", lambda sources: None)
    assert jit.kernel(lambda x: never_doubled(x) + quadrupled(x))(1) == 5


@pytest.mark.skipif(not jit.COMPILED, reason="nothing is compiled")
@pytest.mark.parametrize("collecting", [True, False])
def test_compiling_leaves_python_and_numba_as_they_were(collecting, monkeypatch):
    monkeypatch.setattr(jit, "_cache_folder", lambda sources: None)
    typing = numba.types.Function.get_call_type
    gc.enable() if collecting else gc.disable()
    try:
        assert jit.kernel(lambda x: quadrupled(x))(np.int8(100)) == 400
        with pytest.raises(numba.TypingError, match="quadrupled"):
            jit.kernel(lambda x: quadrupled(x, x))(1)
        assert gc.isenabled() == collecting
    finally:
        gc.enable()
    assert numba.types.Function.get_call_type is typing


def test_plain_python_plays_the_same_games():
    script = "import playthrough as p; print(*map(p.playthrough, p.st_env.PRESETS), sep='')"
    output = run(
        "-Werror::RuntimeWarning",
        "-c",
        script,
        NUMBA_DISABLE_JIT="1",
        PYTHONPATH=str(Path(__file__).parents[2]),
    )
    assert output == "".join((GOLDEN / f"{preset}.txt").read_text() for preset in st_env.PRESETS).strip()


def test_one_thread_by_default_and_children_play_on_after_a_warm_up(tmp_path):
    (tmp_path / "children.py").write_text(CHILDREN)
    methods = [each for each in ("fork", "spawn") if each in multiprocessing.get_all_start_methods()]
    assert run(tmp_path / "children.py", *methods).split() == ["1", "True"]


@pytest.mark.skipif(not jit.COMPILED, reason="nothing is compiled")
def test_a_new_variant_compiles_nothing():
    def use(rules, threads):
        batch = st_env.Batch(rules, 5, seed=0, threads=threads)
        batch.step(batch.random_actions())
        batch.observe()
        game = st_env.Game.from_view(st_env.Game(rules, seed=0).view(0))
        game.play(game.rules.move(game.rules.action(game.legal_moves()[0])))
        assert batch.mask.any()
        return {
            name: list(each.signatures) for name, each in vars(loops).items() if hasattr(each, "signatures")
        }

    use("st1", threads=2)
    before = use("st1", threads=1)
    assert before["step_games"]
    assert use(st_env.rules("st2-tactics-v0", colours=3, claims="manual", cauldrons=7), threads=2) == before
