"""metrics.csv, the callback and the curves."""

import json
import shutil
from pathlib import Path

import pytest

import st_env
import st_train
from contests import SAMPLES, schotten
from st_agents._networks._torch.checkpoint import read_checkpoint
from st_train._ppo.metrics import read_metrics

TINY = {"rules": "st2", "games": 4, "workers": 1, "monitor_games": 4, "monitor_steps": 400}
TINY |= {"network": "odds", "lane_width": 8, "trunk_width": 8, "move_width": 8}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_callback_gets_the_rows_and_scores_come_at_fixed_steps():
    rows = []
    st_train.train(TINY, out="run", steps=600, callback=rows.append)
    with open("run/metrics.csv", "a") as file:
        file.write("1,5000,9\n")  # As a run that was killed after its last save leaves it.
    steps = st_train.train(out="run", resume=True, steps=1300, callback=rows.append).steps
    written = read_metrics(Path("run/metrics.csv"))
    assert written == [pytest.approx(row | {"format": 1}, rel=1e-5) for row in rows]
    scored = [row for row in written if "score/odds" in row]
    assert (scored[0]["steps"], scored[-1]["steps"]) == (0, steps)
    assert {row["steps"] // 400 for row in scored} == {0, 1, 2, 3}
    assert all(row["score/odds_low"] <= row["score/odds"] <= row["score/odds_high"] for row in scored)


def test_a_callback_that_raises_costs_no_training():
    with pytest.raises(ZeroDivisionError):
        st_train.train(TINY, out="run", steps=5000, callback=lambda row: 1 / (row["steps"] < 400))
    assert read_checkpoint("run")["steps"] >= 400


def stored(name, scores, **changes):
    shutil.copytree(SAMPLES / "release-1" / "run", name, ignore=shutil.ignore_patterns("*.pt"))
    config = Path(name, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    lines = (f"{steps},1,{score},{score - 0.1},{score + 0.1}\n" for steps, score in scores.items())
    Path(name, "metrics.csv").write_text(
        "steps,seconds,score/odds,score/odds_low,score/odds_high\n" + "".join(lines)
    )


def test_runs_that_differ_only_by_seed_make_one_band(capfd):
    stored("a", {0: 0.2, 100: 0.4, 200: 0.6}, seed=0)
    stored("b", {0: 0.2, 200: 0.8, 300: 0.9}, seed=1, steps=9)
    stored("_c $x^$", {0: 0.5}, entropy=0.5)
    status, out, _ = schotten(capfd, "curves", "a", "_c $x^$", "b", "--out", "c.png", "--json")
    both, alone = (group["curves"]["score/odds"] for group in json.loads(out)["groups"])
    assert status == 0 and Path("c.png").read_bytes().startswith(b"\x89PNG")
    assert (both["steps"], both["mean"]) == ([0, 100, 200], pytest.approx([0.2, 0.45, 0.7]))
    assert (both["low"], both["high"]) == (pytest.approx([0.2, 0.4, 0.6]), pytest.approx([0.2, 0.5, 0.8]))
    assert (alone["low"], alone["high"]) == ([0.4], [0.6])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["nowhere"], "no metrics.csv in nowhere"),
        (["a", "--out", "c.doc"], "ends in .png"),
        (["a", "--metric", "score/ods"], "did you mean 'score/odds'"),
        (["a", "--metric", "loss/value"], "has no loss/value"),
    ],
)
def test_curves_names_what_is_wrong(words, cause, capfd):
    stored("a", {0: 0.5})
    status, _, errors = schotten(capfd, "curves", *words)
    assert status == 2 and cause in errors


def test_curves_keeps_a_file_that_it_replaces_and_says_so(capfd):
    stored("a", {0: 0.5})
    Path("curves.png").write_text("mine")
    assert "curves.png is now curves-earlier-1.png" in schotten(capfd, "curves", "a")[2]
    assert schotten(capfd, "curves", "a")[2] == ""  # The same picture again.
    assert [path.read_text() for path in Path().glob("curves-*")] == ["mine"]


def test_the_sample_reads_the_same_from_a_spreadsheet():
    text, rows = (SAMPLES / "metrics.csv").read_text(), read_metrics(SAMPLES / "metrics.csv")
    assert rows[0]["steps"] == 0 and rows[-1]["score/games"] == 4
    saved = "My run\n\n" + text.replace(",", ";").replace(".", ",").replace("_", " ").upper()
    Path("m.csv").write_text(saved, encoding="utf-8-sig", newline="\r\n")
    assert read_metrics(Path("m.csv")) == rows
    Path("m.csv").write_text(text + '1,"1,500",3\n')
    with pytest.raises(st_env.FileError, match=r"row \d+: steps must be a plain whole number"):
        read_metrics(Path("m.csv"))
