"""Who leads a report, unequal players, and whether a game is dull."""

import json

import numpy as np
import pytest

import st_env
import st_train
from st_train._balance import plan_for, words
from st_train._balance.advice import advice
from st_train._balance.course import chances, course
from st_train._balance.figures import SEATS, evenness
from st_train._balance.leaders import Strength, strongest

BOTS = {"rules": "st2", "training": False, "games": 200, "interest": False}


@pytest.mark.parametrize("preset", ["st1", "st2-tactics"])
def test_the_quick_answer_comes_from_the_network(preset):
    assert [each.label for each in plan_for(None, rules=preset).series] == ["ppo-v3"]
    assert plan_for({"rules": preset, "training": False}).subject.label == "ppo-v3"
    assert [each.agent for each in plan_for(BOTS | {"fairest": {"hand_size": [5]}}).study.agents] == [
        "ppo-v3"
    ]


@pytest.mark.parametrize("strength", [True, False])
def test_the_strongest_leads_wherever_it_is_listed(strength):
    study = BOTS | {"agents": ["odds", "greedy", "random"], "grid": {"cauldrons": [1]}, "strength": strength}
    report = st_train.balance(study, workers=1)
    assert report["players"] == report["variants"][0]["players"] == "odds"
    assert report["player0_score"] == report["base"]["results"][0]["player0_score"]


def test_agents_without_a_rating_are_ranked_by_their_games():
    assert (
        st_train.balance(rules="st2", agents=["odds~0.1", "greedy~0.9"], games=100)["players"] == "odds~0.1"
    )


def test_retrained_networks_lead_unless_they_are_clearly_weaker():
    shipped, trained = plan_for({"rules": "st2", "agents": "ppo"}).results["base"]
    for score, leader in ((0.74, trained), (0.6, shipped)):
        measured = {shipped.label: Strength(0.77, 0.015**2), trained.label: Strength(score, 0.015**2)}
        assert strongest([shipped, trained], measured) is leader


def test_a_study_that_began_with_the_earlier_default_agents_keeps_them(tmp_path):
    st_train.balance(rules="st2", agents="odds", games=10, out=tmp_path)
    marker = json.loads((tmp_path / "study.json").read_text())
    del marker["default_agents"]
    (tmp_path / "study.json").write_text(json.dumps(marker))
    for _ in range(2):
        assert st_train.balance(rules="st2", games=10, out=tmp_path)["players"] == "odds"


def test_a_verdict_names_the_players_who_disagree():
    def result(players, size):
        verdict = f"favours player {int(size < 0)}" if size else "not resolved"
        return {"players": players, "effect": {"size": size, "interval": [size, size], "verdict": verdict}}

    arm = {"players": "ppo", "results": [result("greedy", 0.1), result("odds", 0), result("ppo", -0.1)]}
    assert words.verdict(arm, SEATS["st2"]) == "helps the Defender, but helps the Attacker with greedy"
    assert words.verdict(arm | {"results": arm["results"][1:]}, SEATS["st2"]) == "helps the Defender"


def test_pairings_keep_their_seats_under_every_variant():
    study = {"rules": "st2", "games": 300, "strength": False, "grid": {"damaged_to_win": [1]}}
    report = st_train.balance(study | {"pairings": [["greedy", "odds"], ["odds", "greedy"]]}, workers=1)
    weak, strong = report["pairings"]
    assert weak["agents"] == ["greedy", "odds"] and weak["interval"][1] < 0.15 < 0.85 < strong["interval"][0]
    assert report["variants"][0]["pairings"][0]["effect"]["verdict"] == "favours player 0"
    assert [each["players"] for each in report["base"]["results"]] == ["greedy", "odds"]
    assert plan_for(report["study"]).study.as_data() == report["study"]


def test_a_handicap_evens_a_pairing_on_other_deals_and_a_search_says_when_it_found_none():
    study = {"rules": "st2", "games": 1500, "pairings": [["greedy", "greedy~0.5"]], "strength": False}
    study |= {
        "interest": False,
        "fairest": {"cauldrons": [3, 9], "hand_size": [2, 3, 4, 5, 6], "second_hand_size": [6]},
    }
    report = st_train.balance(study, workers=1)
    best = report["fairest"][0]
    assert (
        report["pairings"][0]["player0_score"] > 0.6 and best["pairings"][0]["agents"] == study["pairings"][0]
    )
    again = st_train.evaluate(*study["pairings"][0], best["rules"], 4000, seed=9, workers=1)
    assert again.score_by_seat[0] == pytest.approx(0.5, abs=0.05)
    assert report["fairest_search"]["found"] and "found an even handicap" in words.fairest(report)
    report = st_train.balance(study | {"fairest": {"cauldrons": [0, 1]}}, workers=1)
    assert not report["fairest_search"]["found"] and "found no even handicap" in words.fairest(report)


@pytest.mark.parametrize(
    ("score", "reach", "verdict"),
    [(0.51, 0.01, "even"), (0.5, 0.1, "not resolved"), (0.55, 0.01, "not even")],
)
def test_rules_are_called_even_only_on_enough_games(score, reach, verdict):
    assert evenness([{"player0_score": score, "interval": [score - reach, score + reach]}]) == verdict


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"cauldrons": 2}, "the Defender takes one cauldron fewer"),
        (
            {"second_hand_size": 4, "max_retreats": 0},
            "the Defender holds four cards and the Attacker has no retreats",
        ),
        ({"zero_eleven": False}, "set zero_eleven=false"),
        ({}, "play by the rules as they are"),
    ],
)
def test_a_handicap_is_said_as_players_would(changes, said):
    assert advice(changes, st_env.rules("st2", **changes), st_env.rules("st2"), SEATS["st2"]) == said


@pytest.mark.parametrize(
    ("pairings", "cause"),
    [
        (["greedy", "odds"], "a pairing is two agents"),
        ([["greedy", "nobody"]], r"pairings\[1\].*unknown agent"),
        ([["greedy", "ppo"], ["greedy", "ppo-v3"]], "listed twice"),
    ],
)
def test_a_bad_pairing_is_named_before_any_work(pairings, cause):
    with pytest.raises(st_env.SchottenError, match=cause):
        plan_for(BOTS | {"agents": "random", "pairings": pairings})


def test_the_course_of_games_that_were_worked_out_by_hand():
    """Half are won from the start. In the others the lead passes once, in the third of four rounds."""
    wins = np.repeat([[0.9, 0.9, 0.9, 0.9], [-0.9, -0.9, 0.9, 0.9]], [900, 100], 0).repeat(2, 1)
    found = course(
        [{"opinions": wins, "scores": np.ones(1000)}, {"opinions": -wins, "scores": np.zeros(1000)}]
    )
    assert found["games"] == 2000 and found["lead_changes"]["mean"] == pytest.approx(0.1)
    assert found["decided"]["mean"] == pytest.approx(0.1 * 0.5)


def test_opinions_that_foretell_nothing_give_no_lead():
    rng = np.random.default_rng(0)
    found = chances(rng.uniform(-0.9, 0.9, (4000, 6)), rng.integers(2, size=4000).astype(float))
    assert np.mean(abs(found - 0.5) > 0.05) < 0.01


def test_a_lopsided_game_is_decided_early_and_skill_counts_for_less(tmp_path):
    study = BOTS | {
        "agents": "greedy",
        "strength": False,
        "interest": {"against": "greedy~0.9", "games": 400},
    }
    study |= {
        "games": 400,
        "variants": [{"rules": {"damaged_to_win": 1, "cauldrons": 0, "second_hand_size": 1}}],
    }
    report = st_train.balance(study, out=tmp_path, workers=1)
    usual, lopsided = report["base"]["interest"], report["variants"][0]["interest"]
    assert usual["games"] == 200 and usual["skill"]["against"] == "greedy~0.9"
    assert lopsided["skill"]["interval"][1] < usual["skill"]["interval"][0]
    for key in ("lead_changes", "decided"):
        assert lopsided[key]["interval"][1] < usual[key]["interval"][0]


def test_a_slow_agents_games_are_followed_from_their_moves_and_not_played_again(monkeypatch):
    monkeypatch.setattr("st_train._balance.course.play_chunk", lambda *_: pytest.fail())
    study = BOTS | {"agents": "ismcts:2", "games": 12, "strength": False, "interest": {"games": 16}}
    assert st_train.balance(study, workers=1, judge_seconds=0)["base"]["interest"]["games"] == 8


def test_one_tile_can_be_changed_in_a_variant_a_grid_and_a_search(tmp_path):
    (tmp_path / "a.toml").write_text(
        """rules = { preset = "st2", wall.1 = "2 low/2 low" }
        training = false
        variants = [{ rules.wall.3 = "3 Any / 3 run" }]
        grid.wall.7 = ["4 any/4 any"]
        fairest."wall.2" = ["2 any/2 any"]"""
    )
    plan = plan_for(tmp_path / "a.toml")
    assert [arm.name for arm in plan.arms] == ["base", "wall.3=3 any/3 run", "wall.7=4 any/4 any"]
    assert plan.arms[1].rules.wall[:4] == ("2 low/2 low", "4 any/2 same", "3 any/3 run", "2 any/4 low")
    assert plan.combinations[0].wall[:2] == ("2 low/2 low", "2 any/2 any")
    assert plan_for(plan.study.as_data()).arms == plan.arms
    assert st_env.rules(tmp_path / "a.toml", wall={2: "2 any/2 any"}) == plan.combinations[0]
    assert st_env.rules(tmp_path / "a.toml", wall=["3 any/3 any"] * 4).wall[0] == "3 any/3 any"


@pytest.mark.parametrize(
    ("preset", "options", "cause"),
    [
        ("st2", {"wall.8": "3 any/3 run"}, "the tiles are wall.1 to wall.7"),
        ("st2", {"wall": {0: "3 any/3 run"}}, "no 'wall.0'"),
        ("st2", {"wall.3": 3}, "wall.3 is one tile"),
        ("st2", {"wall": {3: "2 any/2 any"}, "wall.3": "3 any/3 run"}, "given twice"),
        ("st1", {"wall.3": "3 any/3 run"}, "the other game"),
    ],
)
def test_a_bad_tile_is_named(preset, options, cause):
    with pytest.raises(st_env.RulesError, match=cause):
        st_env.rules(preset, **options)
