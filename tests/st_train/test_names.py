"""Versioned names, and spellings that could mean two things."""

import json
import os
from pathlib import Path

import pytest

import st_agents
import st_env
import st_train
from contests import schotten, untrained
from st_agents._networks import _shipped
from st_train._jobs import agents as entering

TINY = {"steps": 1, "games": 2, "workers": 1, "monitor_games": 0}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_plain_name_means_the_latest_and_is_written_with_its_version():
    Path("rules.toml").write_text('preset = "ST2-Tactics"')
    for named in ("st2-tactics", {"preset": "st2-tactics"}, "rules.toml"):
        assert st_env.rules(named) == st_env.rules("st2-tactics-v1")
    assert st_env.Game("st2-tactics").record()["rules"] == {"preset": "st2-tactics-v1"}
    names = [st_agents.load(each, "st2").name for each in ("PPO", "ppo+search:9~0.5", "zero", "zero-v1")]
    assert names == ["ppo-v3", "ppo-v3+search:9~0.5", "zero", "zero-v1"]
    result = st_train.tournament(["ppo", "ppo-v1"], "st1", 2, anchor="ppo")
    assert set(result.to_dict()["ratings"]) == {"ppo-v3", "ppo-v1"} and result.anchor == "ppo-v3"
    assert result.ratings["ppo"].elo == 0 and result.cross_table["ppo-v1"]["ppo"] >= 0
    with pytest.raises(st_env.SchottenError, match="ppo-v3 is entered twice"):
        st_train.tournament(["ppo", "ppo-v3"])


@pytest.mark.parametrize("preset", ["st2-tactics-v0", "st2-tactics-v1"])
def test_a_typed_position_is_of_the_version_whose_cards_it_names(preset):
    position = st_env.Game(preset, 0).position()
    for rules in ("st2-tactics", {"preset": "st2-tactics"}):
        assert st_env.Game.from_position(position | {"rules": rules}).rules.preset == preset


def test_a_typed_view_that_names_no_tactic_card_is_of_the_latest():
    view = {"rules": "st2-tactics", "viewer": 0, "player": 0, "hands": [["R1"], None], "lanes": [{}] * 7}
    assert st_env.Game.from_view(view).rules.preset == "st2-tactics-v1"


def test_no_help_or_advice_offers_the_guessed_cards(capfd):
    for words in (["eval", "--help"], ["eval", "odds", "odds", "--rules", "chess"]):
        text = "".join("".join(schotten(capfd, *words)[1:]).split())
        assert "st2-tactics" in text and "v0" not in text


def test_a_run_goes_on_with_the_version_that_it_began_with(monkeypatch):
    with monkeypatch.context() as earlier:
        for module in (_shipped, entering):
            earlier.setattr(module, "SHIPPED_VERSIONS", ("ppo-v0", "ppo-v1"))
        st_train.train(TINY, out="run", init="ppo", opponent="ppo~0.5")
    st_train.train(TINY, out="run", init="ppo", opponent="ppo~0.5", resume=True, steps=100)
    config = json.loads(Path("run/config.json").read_text())
    assert (config["init"], config["opponent"]) == ("ppo-v1", "ppo-v1~0.5")
    with pytest.raises(st_train.ConfigError, match="has init = ppo-v1"):
        st_train.train(out="run", init="ppo-v3", resume=True)


@pytest.mark.parametrize(
    ("name", "ours"), [("zero", "zero-v1"), ("ppo-v3", "builtin:ppo-v3"), ("odds", "builtin:odds")]
)
def test_a_run_with_a_built_in_agents_name_is_ambiguous(name, ours):
    st_train.train(TINY, out=name, network="odds", monitor_games=2)  # Which itself plays the bot odds.
    for use in (
        lambda: st_agents.load(name, "st1"),
        lambda: st_agents.load(f"{name}~0.5", "st1"),
        lambda: st_train.train(TINY, out="new", init=name),
        lambda: st_train.balance({"rules": "st1", "agents": [], "training": {"init": name}}),
    ):
        with pytest.raises(st_env.SchottenError, match=rf"ambiguous: write \./{name} .* or {ours} for"):
            use()
    hashes = st_train.evaluate(f"./{name}", ours, games=2).hashes
    assert list(hashes[f"./{name}"]) == [f"./{name}"] and len({str(each) for each in hashes.values()}) == 2
    assert st_agents.load(Path(name), "st1").name == f"./{name}"
    assert st_train.rate("greedy", games=2).games == 12


def test_a_name_that_ends_like_a_modifier_is_ambiguous_beside_its_stem():
    for name in ("a", "a+search"):
        os.mkdir(name)
        untrained(Path(name, "checkpoint.pt"), "st1")
    with pytest.raises(st_agents.AgentError, match=r"write a\+search/ for that folder, or a/\+search"):
        st_agents.load("a+search", "st1")
    assert [st_agents.load(each, "st1")._searches for each in ("a+search/", "a/+search")] == [False, True]


def test_a_folder_in_a_tournament_keeps_its_modifiers_and_never_passes_for_ppo():
    os.mkdir("ppo")
    for seed in range(2):
        untrained(Path(f"ppo/{seed}.pt"), "st1", seed)
    with pytest.raises(st_agents.AgentError, match=r"write \./ppo .* or ppo-v3"):
        st_train.tournament(["ppo", "odds"], games=2)
    result = st_train.tournament(["./ppo~1", "ppo/+search:9", "ppo-v3"], games=2)
    assert set(result.ratings) == {"ppo-v3", *(f"ppo/{n}.pt{x}" for n in "01" for x in ("~1", "+search:9"))}
