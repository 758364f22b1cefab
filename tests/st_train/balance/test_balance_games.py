"""The lab's vectorised notes on each game, against a slow reading of the same games in words."""

import re

import numpy as np
import pytest

import st_agents
import st_env
from st_env._core import layout as L
from st_env.render import narrate
from st_train import _arena
from st_train._balance import games

CASES = [
    ("st2", {}, "odds"),
    ("st2", {"claims": "manual"}, "odds"),
    ("st2", {"blocked_defender": "wins"}, "greedy"),
    ("st2", {"blocked_defender": "discard", "retreat": False}, "random"),
    ("st2-tactics-v0", {}, "random"),
    ("st1", {}, "random"),
    ("st1", {"claim_timing": "turn_start"}, "greedy"),
    ("st1-2004", {}, "random"),
]


def has_room(rules, position, player):
    for i, lane in enumerate(position["lanes"]):
        size = int(rules.wall[i].split("/")[lane["damaged"]][0]) if rules.wall else 3
        size += "mud" in lane.get("modes", [])
        if lane["owner"] is None and len(lane["sides"][player]) < size:
            return True
    return False


def slow_row(record):
    game = st_env.Game.from_record(record | {"moves": []})
    rules, moves = game.rules, record["moves"]
    row = {"turns": 1, "blocked": [0, 0], "claimed": [0] * L.MAX_LANES}
    for move in moves:
        mover, before = game.player, game.position()
        game.play(move)
        after = game.position()
        turn = {mover: row["turns"], 1 - mover: row["turns"] + (not rules.award_at_once)}
        for i, (old, new) in enumerate(zip(before["lanes"], after["lanes"], strict=True)):
            if (old["owner"], old["damaged"]) != (new["owner"], new["damaged"]):
                row["claimed"][i] = turn[new["owner"] or 0]
        if game.player != mover:
            row["turns"] += 1
            if game.outcome is None or game.outcome.reason == "blocked":
                row["blocked"][game.player] += not has_room(rules, after, game.player)
    for field, verb in (("retreats", "retreat"), ("cauldrons", "oil"), ("passes", "pass")):
        row[field] = sum(move.startswith(verb) for move in moves)
    return row | {"deck_left": len(after["deck"]), "tactics": after.get("tactics_played", [0, 0])}


def deals(seed, start, stop):
    return games.streams(seed, start // games.BLOCK, 0)[0].numbers(start % games.BLOCK, stop - start)


def watched(rules, spelling, count):
    agent, recorder = st_agents.load(spelling, rules), games.Recorder(rules, count)
    played = _arena.play(rules, (agent, agent), deals(3, 0, count), np.arange(count), recorder)
    return played, recorder.rows(played.states)


@pytest.mark.parametrize("preset, options, agent", CASES)
def test_rows_agree_with_a_move_by_move_reading(preset, options, agent):
    played, rows = watched(st_env.rules(preset, **options), agent, 15)
    for i, row in enumerate(rows):
        game = played.game(i)
        expected = slow_row(game.record())
        assert {field: row[field].tolist() for field in expected} == expected
        assert L.REASON_NAMES[row["reason"]] == game.outcome.reason
    assert rows["claimed"].any()


@pytest.mark.parametrize("claims", ["auto", "manual"])
def test_breaches_and_cancellations_are_those_narrated(claims):
    played, rows = watched(st_env.rules("st2", claims=claims), "odds", 16)
    for i, row in enumerate(rows):
        record = played.game(i).record()
        game, story = st_env.Game.from_record(record | {"moves": []}), ""
        for move in record["moves"]:
            story += " ".join(narrate(game, move, None))
            game.play(move)
        assert row["breached"] == int((re.findall(r"breaches tile (\d)", story) or [0])[0])
        assert row["cancelled"] == story.count("cancel")
    assert len(set(rows["breached"])) > 2 and rows["cancelled"].any()


def test_a_deal_does_not_depend_on_how_the_games_are_cut_into_jobs():
    start = games.BLOCK
    whole = deals(1, start, start + 30)
    assert deals(1, start + 10, start + 30).tolist() == whole[10:].tolist()
    assert not {*whole} & {*deals(1, 0, 30), *deals(2, start, start + 30)}


def test_variants_share_the_order_of_the_main_deck():
    def order(rules):
        position = st_env.Game._from_generator(rules, deals(0, 5, 6)[0]).position()
        return position["deck"][-40:]

    assert order(st_env.rules("st2")) == order(st_env.rules("st2-tactics-v0", cauldrons=0))
