"""Study files: what they mean, and that each mistake is named before any work."""

import re
from pathlib import Path

import pytest

import st_env
import st_train
from st_train._balance.plan import plan_for

ROOT = Path(__file__).parents[3]
HEAD = 'rules = "st2"\n'
VARIANT = "[[variants]]\nrules = { retreat = false }\n"


@pytest.mark.parametrize(
    "text, message",
    [
        ("games = 10", "rules: Field required"),
        (HEAD + "gmes = 10", "unknown key 'gmes': did you mean 'games'"),
        (HEAD + "games = 0", "games: input should be greater"),
        (HEAD + "games = 1_000_000_000", "games: input should be less"),
        (HEAD + "format = 2", "format: "),
        (HEAD + 'name = "a\\nb"', "name: a name is one line"),
        (HEAD + 'agents = ["odds", "gredy"]', "agents[2]: unknown agent 'gredy': did you mean 'greedy'"),
        (HEAD + 'agents = ["odds", "ODDS"]', "agents[2]: odds is listed twice"),
        (HEAD + "agents = []\ntraining = false", "agents: with no agents and no training"),
        (HEAD + "[training]\nminutes = 2", "training: give steps, not minutes"),
        (HEAD + "[training]\nseeds = 1", "training.seeds: the spread between seeds needs at least 2"),
        (HEAD + '[training]\ninit = "odds"', "training.init: expected 'scratch'"),
        (HEAD + '[base.training]\ninit = "ppo+search"', "base.training.init: expected 'scratch'"),
        (HEAD + "[training.settings]\nentropy = -1", "training.settings: entropy: "),
        (HEAD + "[training.settings]\nworkers = 2", "training.settings: workers cannot be set"),
        (HEAD + VARIANT + "[[variants]]\nrules = { cauldron = 1 }", "variants[2].rules: unknown option"),
        (HEAD + VARIANT + 'agents = "no/such.pt"', "variants[1].agents[1], for the variant 'retreat=false'"),
        (HEAD + VARIANT + VARIANT, "variants[2]: the name 'retreat=false' is taken"),
        (HEAD + VARIANT + 'name = "Base"', "variants[1]: the name 'Base' is taken"),
        (HEAD + '[[variants]]\nrules = "st1"', "variants[1].rules: st1 is not a variant of st2"),
        (HEAD + "[[variants]]\nretreat = false", "variants[1]: retreat is a rule option"),
        (HEAD + "[grid]\ndamaged_to_win = [3, 8]", "grid: damaged_to_win is 8"),
        (HEAD + "[grid]\ncauldrons = 3", "grid.cauldrons: "),
        (HEAD + f"[grid]\ncauldrons = {[*range(30)]}\nhand_size = {[*range(1, 9)]}", "grid: it has 240"),
        (
            HEAD + 'training = false\n[exploiters]\nagainst = "ismcts"',
            "exploiters.against: ismcts is too slow",
        ),
        (HEAD + 'training = false\n[along_training]\nruns = ["none"]', "along_training.runs[1]: there is no"),
        (HEAD + 'training = false\n[strength]\nagainst = "nobody"', "strength.against: unknown agent"),
    ],
)
def test_a_mistake_is_named_by_its_key_before_any_work(tmp_path, text, message):
    (study := tmp_path / "s.toml").write_text(text)
    with pytest.raises(st_env.SchottenError, match=f"s.toml: .*{re.escape(message)}"):
        st_train.balance(study, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_missing_shipped_network_is_named_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr("st_agents._networks._shipped.SHIPPED", tmp_path)
    with pytest.raises(st_train.ConfigError, match=r"agents\[2\]: there is no checkpoint"):
        st_train.balance(rules=st_env.rules("st2", cauldrons=77), agents=["odds", "ppo"])


def test_variants_and_grid_change_the_base_and_a_preset_replaces_it():
    variants = [{"rules": {"retreat": False}}, {"name": "Tactics", "rules": "st2-tactics-v0"}]
    grid = {"cauldrons": [1, 2], "zero_eleven": [True, False]}
    rules = {"preset": "st2", "cauldrons": 2}
    plan = plan_for({"rules": rules, "training": False, "variants": variants, "grid": grid})
    assert {arm.name: str(arm.rules) for arm in plan.arms} == {
        "base": "st2 (cauldrons=2)",
        "retreat=false": "st2 (cauldrons=2, retreat=False)",
        "Tactics": "st2-tactics-v0",
        "cauldrons=1": "st2 (cauldrons=1)",
        "cauldrons=1, zero_eleven=false": "st2 (cauldrons=1, zero_eleven=False)",
        "zero_eleven=false": "st2 (cauldrons=2, zero_eleven=False)",
    }


STUDY = {
    "rules": "st2",
    "games": 900,
    "agents": ["random", {"agent": "odds", "games": 50}],
    "training": {"init": "scratch", "steps": 1000, "seeds": 2},
    "base": {"games": 1800, "training": {"steps": 5000, "seeds": 3}},
    "variants": [{"rules": {"retreat": False}}, {"rules": {"cauldrons": 0}, "training": {"seeds": 5}}],
}


def outline(plan):
    return {
        name: [(series.label, len(series.networks), series.games) for series in results]
        for name, results in plan.results.items()
    }


def test_a_variant_is_compared_with_the_base_trained_in_the_same_way():
    plan = plan_for(STUDY)
    short, long = (f"trained from scratch for {steps} steps" for steps in ("1,000", "5,000"))
    assert outline(plan)["base"] == [("random", 0, 1800), ("odds", 0, 50), (short, 5, 900), (long, 3, 1800)]
    assert outline(plan)["retreat=false"] == [("random", 0, 900), ("odds", 0, 50), (short, 2, 900)]
    assert plan.subject.label == long
    assert all(series.label == base.label for series, base in plan.controls.items())
    assert len(plan.controls) == 6
    assert len({network.seed for network in plan.networks}) == len(plan.networks)


def test_a_base_with_more_seeds_of_the_same_recipe_is_its_own_control():
    plan = plan_for(STUDY | {"base": {"training": {"seeds": 6}}})
    assert [len(series.networks) for series in plan.results["base"]] == [0, 0, 6]


def test_the_stored_study_reads_back_as_the_same_plan():
    plan = plan_for(STUDY)
    again = plan_for(plan.study.as_data())
    assert outline(again) == outline(plan) and again.study.as_data() == plan.study.as_data()


def test_overrides_reach_the_base_and_the_variants():
    plan = plan_for(STUDY, agents="greedy", games=900)
    assert {series.games for results in plan.results.values() for series in results} == {900}
    assert outline(plan)["retreat=false"][:-1] == [("greedy", 0, 900)]


@pytest.mark.parametrize("path", sorted((ROOT / "configs" / "studies").glob("*.toml")), ids=lambda p: p.name)
def test_the_shipped_studies_make_a_plan(path):
    plan = plan_for(path)
    if path.stem == "fairest":
        assert len(plan.combinations) == 1000 and not plan.refused and not plan.networks
    elif path.stem == "st2-rulings":
        assert len({arm.rules for arm in plan.arms}) == 58 and not plan.networks
    elif path.stem.startswith("handicap"):
        assert plan.combinations and not plan.refused and not plan.networks
    else:
        assert plan.networks and all(plan.results[arm.name][-1] in plan.controls for arm in plan.arms[1:])
