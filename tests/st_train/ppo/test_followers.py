"""What the processes that torchrun starts accept from rank 0, and how many cores there are."""

import io
import pickle
from pathlib import Path

import pytest
import torch

import st_env
from st_agents._code import Code
from st_agents._load import parse
from st_train import ConfigError
from st_train._jobs import cores
from st_train._ppo.cast import Cast


@pytest.fixture(autouse=True)
def _with_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("class Net:\n    origin = 'rank 0'\n")


def sent(cast):
    torch.save(cast.as_data(), buffer := io.BytesIO())
    return torch.load(io.BytesIO(buffer.getvalue()), weights_only=True)


def test_a_named_file_comes_from_rank_0_only_where_it_is_missing():
    data = sent(Cast(Code("mine.py:Net").packed(), None))
    assert Cast.from_data(data, ["mine.py:Net@runs/a"]).code.get()[0].origin == "rank 0"
    Path("mine.py").write_text("class Net:\n    origin = 'here'\n")
    with pytest.raises(ConfigError, match="differs from that of rank 0"):
        Cast.from_data(data, ["mine.py:Net"])
    Path("mine.py").unlink()
    assert Cast.from_data(data, ["mine.py:Net"]).code.get()[0].origin == "rank 0"


@pytest.mark.parametrize("opponent", [None, "mine.py:Net", "cmd:python mine.py"])
def test_code_that_its_own_command_does_not_name_is_refused(opponent):
    cast = (
        Cast(None, parse(opponent).packed(st_env.rules()))
        if opponent
        else Cast(Code("mine.py:Net").packed(), None)
    )
    with pytest.raises(ConfigError, match="own command does not name"):
        Cast.from_data(sent(cast), ["mlp", "odds", "cmd:python other.py"])
    assert Cast.from_data(sent(cast), [opponent or "mine.py:Net"]) == cast


def test_an_object_is_its_own_and_no_pickle_is_sent_or_read(monkeypatch):
    class Net:
        pass

    own = Code("script.py:Net", Net)
    data = sent(Cast(own.packed(), None))
    assert "pickled" not in data["code"]
    data["code"]["pickled"] = pickle.dumps(print)
    assert Cast.from_data(data, [own]).code.get()[0] is Net


def test_cores_are_counted_within_the_containers_quota(monkeypatch):
    real_open, exists = open, Path.exists
    quota = "/sys/fs/cgroup/cpu.max"
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setattr("os.path.exists", lambda path: path == quota or exists(Path(path)))
    monkeypatch.setattr(
        "builtins.open",
        lambda path, *a, **k: io.StringIO("300000 100000\n") if path == quota else real_open(path, *a, **k),
    )
    assert cores() == 3
