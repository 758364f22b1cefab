"""The threats that the `lookahead` network is shown, against the rules core."""

import numpy as np
import pytest

import st_agents
import st_env
from compose import compose
from st_agents._kernels.cards import UNIT
from st_agents._kernels.lookahead import LANE_THREATS, MOVE_THREATS, columns
from st_agents._networks._encodings import ENCODINGS, HYBRID, LOOKAHEAD
from st_env._games.running import views_in

ONE = UNIT * columns._AMPLITUDE
WINS_NOW, ONE_MORE, TWO_MORE = range(3)
THEIRS = MOVE_THREATS // 2


def threats(game):
    """By move, its columns."""
    batch = ENCODINGS[LOOKAHEAD](views_in([game], 0, False))
    rows = batch.by_move[0][: len(batch.actions), -MOVE_THREATS:] / ONE
    return dict(zip(map(game.rules.move, batch.actions), rows, strict=True))


def cards_with(column, game):
    return {move.partition("@")[0] for move, row in threats(game).items() if row[column] and "@" in move}


def endings(preset, count):
    agent = st_agents.load("odds", preset)
    for seed in range(count):
        game = st_env.Game(preset, seed)
        while not game.outcome:
            if 0 < len(game.position()["deck"]) <= 6:
                yield game.copy()
            game.play(agent.choose(game.view(game.player), game.legal_moves()))


def after(game, move):
    game = game.copy()
    game.play(move)
    return game


def wins_this_turn(game, me):
    if game.outcome or game.player != me:
        return bool(game.outcome) and game.outcome.winner == me
    moves = [move for move in game.legal_moves() if "@" in move or game.rules.game == "st2"]
    retreats = [after(game, move) for move in moves if "@" not in move]
    played = [(game, move) for move in moves if "@" in move]
    played += [(each, move) for each in retreats for move in each.legal_moves() if "@" in move]
    return any((end := after(*each).outcome) and end.winner == me for each in played)


@pytest.mark.parametrize(("preset", "count"), [("st1", 7), ("st2", 14)])
def test_a_win_and_a_threat_to_win_next_turn_are_those_that_the_rules_give(preset, count):
    wins = found = missed = 0
    for game in endings(preset, count):
        me, before = game.player, game.position()
        if preset == "st2" and me == 1:
            continue
        for move, row in threats(game).items():
            if "@" not in move:
                continue
            then = after(game, move)
            assert bool(row[WINS_NOW]) == bool(then.outcome and then.outcome.winner == me), (before, move)
            wins += row[WINS_NOW]
            if then.outcome:
                continue
            again = then.position() | {"player": me, "deck": before["deck"]}  # No draw, and no reply.
            again["hands"][me] = [card for card in again["hands"][me] if card in before["hands"][me]]
            can_win = wins_this_turn(st_env.Game.from_position(again), me)
            assert can_win or not row[ONE_MORE], (before, move)
            is_shown = row[ONE_MORE] or row[columns._COMBINED]
            found, missed = found + row[ONE_MORE], missed + (can_win and not is_shown)
    assert wins > 0 and found > 20 and missed <= found / 10  # A plan never cancels 0 against 11.


def last_turns(hands, lanes, deck):
    return compose("st2", hands=hands, lanes=lanes, deck=deck, cauldrons=0)


def test_a_plan_may_be_to_show_the_cards_that_stand_in_the_way_of_a_proof():
    game = last_turns("R2 R5 B9 / Y1 Y4", {3: "P1 P2 P4 / R3 R4 damaged"}, "G7 G9")
    assert cards_with(ONE_MORE, game) == {"R2", "R5"}
    assert not cards_with(TWO_MORE, game)  # B9 first would take a turn that he does not have.
    game = last_turns("R2 R5 B9 / Y1 Y4", {3: "P1 P2 P4 / R3 R4 damaged"}, "G7 G9 G3 G4")
    assert cards_with(TWO_MORE, game) == {"B9"}


def test_outs_are_the_share_of_the_unseen_cards_that_would_win():
    game = last_turns("B9 G2 / Y1 Y4", {2: " / R3 R7 damaged"}, "G9 G7")
    outs = {move: row[columns._WINNING_OUTS] for move, row in threats(game).items()}
    assert {move: share for move, share in outs.items() if share} == {"B9@2": 0.75, "G2@2": 0.25}


def test_an_opponent_whose_only_room_loses_is_trapped():
    rules = {"preset": "st2", "wall": ["2 any/2 same", "3 any/3 run"], "damaged_to_win": 2}
    lanes = {1: "B5 / G8 damaged", 2: " / R1 R2 R3"}
    game = compose(rules, hands="R5 P0 / Y1 Y8", lanes=lanes, deck="G9 G7", cauldrons=0)
    assert threats(game)["R5@1"][columns._TRAPPED] == 0.75  # Only Y8 saves him.


def test_the_defender_sees_which_of_his_cards_would_complete_the_attackers_proof():
    lanes = {3: "P1 P2 P4 / R3 R4 damaged"}
    game = compose("st2", hands="Y1 Y4 / R9 B9", lanes=lanes, deck="G7 G9 G3", player=1)
    losing = {move for move, row in threats(game).items() if row[THEIRS + WINS_NOW]}
    assert losing == {"B9@3", *(f"R9@{lane}" for lane in (1, 2, 4, 5, 6, 7))}


@pytest.mark.parametrize("preset", st_env.PRESETS)
def test_it_adds_columns_to_those_of_hybrid_and_none_before_the_ending(preset):
    batch, agent, late = st_env.Batch(preset, 8, seed=0), st_agents.load("odds", preset), 0
    for step in range(110):
        views = batch.views()
        plain, more = ENCODINGS[HYBRID](views), ENCODINGS[LOOKAHEAD](views)
        np.testing.assert_equal(more.by_view[1][..., :-LANE_THREATS], plain.by_view[1])
        np.testing.assert_equal(more.by_move[0][:, :-MOVE_THREATS], plain.by_move[0])
        has_threats = more.by_view[1][..., -LANE_THREATS:].any() or more.by_move[0][:, -MOVE_THREATS:].any()
        assert step > 20 or not has_threats
        late += has_threats
        batch.step(agent.act(views))
    assert late
