"""Asking the lab for even rules, and for the answers of several families."""

import csv
import itertools
import json

import pytest

import st_env
import st_train
from contests import schotten
from st_train._balance import plan_for
from st_train._balance.fairest import FINALISTS, choose_finalists
from st_train._balance.words import agreement

SMALL = {"preset": "st2", "colours": 3, "max_value": 7, "hand_size": 3, "wall": ["2 any/2 any"] * 3}
STUDY = {"rules": SMALL | {"damaged_to_win": 2}, "agents": "greedy", "training": False, "strength": False}
TINY = {"network": "odds", "lane_width": 8, "trunk_width": 8, "move_width": 8, "games": 4}


def chosen(score, **study):
    """The finalists, where player 0's score is a known function of the level and the cauldrons."""
    plan, played = plan_for(STUDY | {"fairest": {"cauldrons": list(range(90))}} | study), []

    def play(title, series):
        played.extend(series)
        return [each.games * score(each.label, each.rules.cauldrons) for each in series]

    choose_finalists(plan, play)
    return plan, played


def test_the_close_ones_get_the_games_and_the_choosing_uses_no_deal_that_is_reported():
    plan, played = chosen(lambda level, cauldrons: 0.802 - cauldrons / 100)
    assert [rules.cauldrons for rules in plan.finalists] == [30, 31, 29, 32, 28]
    games = {n: sum(each.games for each in played if each.rules.cauldrons == n) for n in (30, 80)}
    assert games == {30: 20_000, 80: 200} and plan.screened == sum(each.games for each in played)
    assert min(each.first for each in played) >= max(each.first + each.games for each in plan.series)
    spans = sorted((each.first, each.first + each.games) for each in played if each.rules.cauldrons == 30)
    assert all(one[1] <= other[0] for one, other in itertools.pairwise(spans))


def test_with_several_levels_the_worst_of_them_counts():
    even_at = {"greedy": 20, "odds": 40}
    plan, _ = chosen(lambda level, n: 0.5 + (even_at[level] - n) / 200, agents=["greedy", "odds"])
    assert next(iter(plan.finalists)).cauldrons == 30


def test_search_waits_for_the_finalists():
    _, played = chosen(lambda *_: 0.5, agents=["greedy", "ismcts:5"])
    assert len({each.rules for each in played if each.label == "ismcts:5"}) == FINALISTS


def test_a_search_over_walls_and_options_reports_fresh_scores_and_keeps_its_jobs(tmp_path, monkeypatch):
    walls = [["2 any/2 any"] * 2, ["2 any/2 any"] * 3, ["2 high/2 low"] * 4]
    study = STUDY | {"games": 600, "fairest": {"wall": walls, "damaged_to_win": [1, 3], "cauldrons": [0, 4]}}
    report = st_train.balance(study, out=tmp_path, workers=1)
    assert (report["fairest_search"]["combinations"], report["fairest_search"]["refused"]) == (10, 2)
    best, *_, last = report["fairest"]
    assert abs(best["player0_score"] - 0.5) < abs(last["player0_score"] - 0.5)
    again = st_train.balance(
        rules=st_env.rules(best["rules"]), agents="greedy", games=2000, seed=5, workers=1
    )
    assert again["player0_score"] == pytest.approx(best["player0_score"], abs=0.07)
    assert "The fairest rules" in (tmp_path / "report.html").read_text()
    with (tmp_path / "games.csv").open() as file:
        assert len(list(csv.DictReader(file))) == report["total_games"] == 2 * 600 * (1 + FINALISTS)
    monkeypatch.setattr(
        "st_train._jobs.Runner.map", lambda self, work, jobs, **_: [pytest.fail() for _ in jobs]
    )
    assert st_train.balance(report["study"], out=tmp_path) == report


def test_finalists_are_retrained_and_scored_by_the_strongest_level():
    training = {"init": "scratch", "steps": 50, "seeds": 2, "settings": TINY}
    off = {"exploiters": False, "along_training": False, "base": {"training": False}}
    study = STUDY | off | {"games": 40, "training": training, "fairest": {"cauldrons": [0, 1]}}
    for entry in st_train.balance(study, workers=1)["fairest"]:
        assert [each["players"] for each in entry["results"]] == ["greedy", entry["players"]]
        assert entry["players"].startswith("trained") and entry["interval"] == entry["results"][1]["interval"]


def test_families_play_themselves_and_each_other(tmp_path, capfd):
    (tmp_path / "a.toml").write_text(
        """rules = "st2"
        games = 200
        agents = "random"
        training = false
        strength = false
        [families]
        bot = "odds"
        "<b>plain" = { steps = 50, seeds = 2, settings = { network = "mlp", games = 4 } }"""
    )
    code, out, _ = schotten(capfd, "balance", tmp_path / "a.toml", "--out", tmp_path / "out", "--workers", 1)
    assert code == 0 and "The families bot and <b>plain" in out
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    (own, attacking), (defending, trained) = report["families"]["cross_play"]
    assert attacking["player0_score"] > 0.95 > own["player0_score"] > 0.05 > defending["player0_score"]
    assert trained["training"]["init"] == "scratch" and attacking["games"] == 200
    assert "<b>plain" not in (tmp_path / "out" / "report.html").read_text()
    assert plan_for(report["study"]).study.as_data() == report["study"]


def test_the_report_says_whether_families_agree():
    report = st_train.balance(
        STUDY | {"rules": "st2", "games": 500, "families": {"a": "odds", "b": "odds", "c": "random"}},
        workers=1,
    )
    assert [each["differ"] for each in report["families"]["differences"]] == [False, True, True]
    assert "a and b agree" in agreement(report["families"]) and "a and c disagree" in agreement(
        report["families"]
    )


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"fairest": {"cauldron": [1, 2]}}, "fairest: unknown option 'cauldron'"),
        ({"fairest": {"cauldrons": [1, -2], "hand_size": [2, 3]}}, "fairest: cauldrons: .*got -2"),
        ({"fairest": {"cauldrons": []}}, "fairest.cauldrons"),
        ({"fairest": {key: list(range(22)) for key in "abc"}}, "10,648 combinations; the limit is 10,000"),
        ({"families": {"a": "odds"}}, "families: .*at least 2"),
        ({"families": {"a": "odds", "b": "nobody"}}, "families.b.*unknown agent"),
        ({"families": {"a": "odds", "b": {"agent": "odds", "steps": 5}}}, "either an agent or a table"),
    ],
)
def test_a_mistake_is_named_before_any_work(change, cause):
    with pytest.raises(st_env.SchottenError, match=cause):
        plan_for(STUDY | change)
