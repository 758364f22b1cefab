import os
from pathlib import Path

import pytest
import torch

import st_agents
import st_env
from st_agents._networks._layers.arrays import ArrayNetwork
from st_agents._networks._layers.odds import OddsShape
from st_agents._networks._policy import Policy
from st_agents._networks._shipped import network_file, shipped_version
from st_agents._networks._torch.checkpoint import read_checkpoint, save_checkpoint
from st_agents._networks._torch.designed import DesignedNetwork
from st_train._ppo.config import TrainConfig, read_settings

RULES = st_env.rules("st2", cauldrons=2)
CONFIGS = Path(__file__).parents[3] / "configs" / "train"


@pytest.fixture
def network():
    return DesignedNetwork("odds", OddsShape(lane=8, trunk=8, move=8), seed=1)


@pytest.fixture
def path(tmp_path, network):
    save_checkpoint(tmp_path / "net.pt", RULES, network, 5, 1.0)
    return tmp_path / "net.pt"


def test_a_reloaded_network_gives_the_same_probabilities(path, network):
    view = st_env.Game(RULES, seed=0).view(0)
    reloaded = st_agents.load(path, RULES).analyse(view)
    arrays = ArrayNetwork("odds", network.shape, network.state_dict())
    assert reloaded == Policy("", RULES, arrays).analyse(view)
    # A loaded network plays in float32, while torch works in bfloat16 where the processor has that.
    trained = Policy("", RULES, network).analyse(view)
    assert reloaded.moves == pytest.approx(trained.moves, rel=2**-8)
    assert reloaded.win == pytest.approx(trained.win, rel=2**-8)


def test_other_rules_are_refused(path):
    with pytest.raises(st_env.FileError, match=r"trained for st2 \(cauldrons=2\), not for st2$"):
        st_agents.load(path, "st2")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 2}, "has format 2"),
        ({"encoding": 0}, "has encoding 0"),
        ({"shape": {"lane": 16}}, "do not fit"),
        ({"shape": {"lane": 10**9}}, "shape: lane"),
        ({"rules": {"preset": "st3"}}, "unknown preset"),
        ({"weights": None}, "no 'weights'"),
        ({"weights": {"place": 1}}, "do not fit"),
    ],
)
def test_a_mismatch_names_its_cause(path, change, cause):
    torch.save(read_checkpoint(path) | change, path)
    with pytest.raises(st_env.FileError, match=cause):
        st_agents.load(path, RULES)


def test_weights_that_are_not_numbers_are_refused(path):
    data = read_checkpoint(path)
    data["weights"]["place"][0, 0] = torch.nan
    torch.save(data, path)
    with pytest.raises(st_env.FileError, match="not finite"):
        st_agents.load(path, RULES)


def test_a_damaged_file_is_refused(path, network):
    whole = path.read_bytes()
    at = whole.index(network.place.detach().numpy().tobytes())
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    for data in (b"", b"text", whole[: len(whole) // 2], flipped):
        path.write_bytes(data)
        with pytest.raises(st_env.FileError, match="damaged"):
            st_agents.load(path, RULES)


def test_loading_runs_no_code(path, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(read_checkpoint(path) | {"more": Payload()}, path)
    with pytest.raises(st_env.FileError, match="tensors and plain values"):
        st_agents.load(path, RULES)
    assert not (tmp_path / "ran").exists()


def test_making_a_network_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    DesignedNetwork("odds", OddsShape(), seed=4)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    "recipe", ["ppo-st1-ending", "ppo-st1-2004", "ppo-st2-ending", "zero-st1", "zero-st2"]
)
def test_a_later_network_is_small_and_has_its_recipe(recipe):
    name, _, preset = recipe.removesuffix("-ending").partition("-")
    path, config = (
        network_file(shipped_version(name), st_env.rules(preset)),
        TrainConfig(**read_settings(CONFIGS / f"{recipe}.toml")),
    )
    assert path.stat().st_size <= 4_000_000 and read_checkpoint(path)["network"] == config.network
    assert read_checkpoint(path)["steps"] == pytest.approx(config.steps, rel=0.01)


@pytest.mark.parametrize("preset", [preset for preset in st_env.PRESETS if preset != "st2-tactics-v1"])
def test_each_preset_of_the_first_release_has_a_small_network_of_its_own(preset):
    path = network_file("ppo-v1", st_env.rules(preset))
    assert path.stat().st_size <= 2_000_000
    assert read_checkpoint(path)["rules"] == {"preset": preset}


@pytest.mark.parametrize(
    ("preset", "options", "network"),
    [
        ("st2", {"cauldrons": 1}, "st2"),
        ("st2", {"tactics": ["spy"]}, "st2-tactics"),
        ("st2-tactics-v1", {}, "st2-tactics"),
        ("st1-tactics", {"tactics": []}, "st1"),
        ("st1-2004", {"hand_size": 7}, "st1-2004"),
    ],
)
def test_a_variant_gets_a_network_that_knows_its_cards(preset, options, network):
    assert network_file("ppo-v1", st_env.rules(preset, **options)).stem == network
