"""The turn and the endings of ST2."""

import functools

import pytest

import compose as table
import st_env
from compose import damaged, discarded, hand, lane, moves, play, sides

compose = functools.partial(table.compose, "st2")


def short_wall(**options):
    return st_env.rules("st2", wall=["2 any/2 any"] * 2, damaged_to_win=2, **options)


def test_published_example_a_10_and_11_of_one_colour_take_the_intact_gate():
    assert damaged(play(compose(hands="R11", lanes={4: "R10 /"}), "R11@4")) == [4]
    assert damaged(play(compose(hands="R9", lanes={4: "R10 /"}), "R9@4")) == []


def test_published_example_a_run_on_the_damaged_gate_is_only_its_total():
    lanes = {4: "R2 G3 B4 / Y1 P1 Y4 P7 damaged"}
    assert play(compose(hands="Y5", lanes=lanes), "Y5@4").outcome is None
    assert play(compose(hands="R1", lanes=lanes), "R1@4").outcome == (0, "breach")


def test_a_turn_plays_one_card_in_order_and_draws_one():
    game = play(compose(hands="R1 / G1", lanes={2: "B9 B3 /"}, top="P5 P6"), "R1@2, G1@2")
    assert (sides(game, 2), hand(game, 0), hand(game, 1)) == ("B9 B3 R1 / G1", {"P5"}, {"P6"})


def test_the_attacker_retreats_from_any_number_of_tiles_before_the_play():
    game = compose(hands="R1", lanes={1: "G1 G2 / Y1", 2: "B5 /", 3: "/ Y2", 5: "P9 /"})
    assert moves(game, "retreat") == {"retreat 1", "retreat 2", "retreat 5"} and not moves(game, "oil")
    play(game, "retreat 1, retreat 2")
    assert (sides(game, 1), discarded(game), game.player) == ("/ Y1", {"G1", "G2", "B5"}, 0)
    assert play(game, "R1@1").player == 1 and not moves(game, "retreat")


def test_retreat_can_be_switched_off():
    assert not moves(table.compose(short_wall(retreat=False), hands="R1", lanes={1: "G1 /"}), "retreat")


def test_one_cauldron_a_turn_discards_the_oldest_attacking_card():
    game = compose(player=1, hands="/ R1", lanes={1: "G5 G2 / Y1", 2: "B5 /", 3: "/ Y2"})
    assert moves(game, "oil") == {"oil 1", "oil 2"}
    play(game, "oil 1")
    assert (sides(game, 1), discarded(game), game.position()["cauldrons"]) == ("G2 / Y1", {"G5"}, 2)
    assert game.player == 1 and not moves(game, "oil")


@pytest.mark.parametrize("cauldrons", [0, 1, 3])
def test_the_cauldrons_run_out(cauldrons):
    game = table.compose(st_env.rules("st2", cauldrons=cauldrons), hands="R1 R2 R3 R4 / G1 G2 G3")
    for n in range(1, cauldrons + 1):
        play(game, f"R{n}@2, oil 2, G{n}@6")
    assert not moves(play(game, "R4@2"), "oil")


@pytest.mark.parametrize(
    "player, card, text, after",
    [
        pytest.param(0, "R0", "G1 / B1 R11 B2", "G1 / B1 B2", id="0 meets 11"),
        pytest.param(1, "R11", "R0 G1 / B1", "G1 / B1", id="11 meets 0"),
        pytest.param(0, "R0", "/ G11", "R0 / G11", id="another colour"),
        pytest.param(0, "R0", "R11 /", "R11 R0 /", id="the same side"),
        pytest.param(0, "R1", "/ R10", "R1 / R10", id="other values"),
    ],
)
def test_zero_against_eleven(player, card, text, after):
    game = play(compose(player=player, hands="/" * player + card, lanes={2: text}), f"{card}@2")
    assert sides(game, 2) == after
    assert discarded(game) == (set() if card in after.split() else {"R0", "R11"})


def test_zero_against_eleven_needs_one_tile_and_room():
    game = compose(hands="R0", lanes={4: "G1 B5 / R11"})
    assert "R0@4" not in moves(game)
    assert discarded(play(game, "R0@3")) == set()


def test_cancelling_comes_before_any_claim():
    game = play(compose(hands="R11", lanes={4: "R10 / G5 R0"}), "R11@4")
    assert (sides(game, 4), damaged(game), lane(game, 4)["first"]) == ("R10 / G5", [], None)


def test_the_lowest_and_highest_values_cancel_unless_switched_off():
    game = table.compose(short_wall(min_value=2, max_value=6), hands="G2", lanes={1: "/ G6"})
    assert sides(play(game, "G2@1"), 1) == "/"
    game = table.compose(short_wall(zero_eleven=False), hands="G0", lanes={1: "/ G11"})
    assert sides(play(game, "G0@1"), 1) == "G0 / G11"


def test_the_defender_never_claims():
    game = play(compose(player=1, hands="/ R11", lanes={4: "G1 B5 / R10"}), "R11@4")
    assert (damaged(game), sides(game, 4)) == ([], "G1 B5 / R10 R11")


def test_the_attacker_claims_as_his_turn_starts():
    game = play(compose(player=1, hands="R1 / G1", lanes={4: "R5 R6 / G9"}), "G1@4")
    assert (game.player, damaged(game), hand(game, 0)) == (0, [4], {"R1"})


def test_a_claim_turns_the_tile_and_discards_both_sides():
    game = play(compose(hands="R11", lanes={4: "R10 / G1"}), "R11@4")
    assert lane(game, 4) == {"sides": [[], []], "first": None, "owner": None, "damaged": True}
    assert (discarded(game), game.outcome) == ({"R10", "R11", "G1"}, None)


def test_a_breach_wins_at_once_and_leaves_the_tile():
    game = play(compose(hands="R11", lanes={2: "G11 / B1 damaged", 4: "Y10 /"}), "R11@2")
    assert (game.outcome, sides(game, 2), game.player) == ((0, "breach"), "G11 R11 / B1", 0)
    assert hand(game, 0) == set()


def test_the_fourth_damaged_tile_wins_and_is_cleared():
    lanes = {1: "damaged", 2: "damaged", 3: "damaged", 4: "R10 R11 / G1", 5: "Y9 Y10 Y11 /"}
    game = compose(lanes=lanes)
    assert (game.outcome, damaged(game), sides(game, 4)) == ((0, "damage"), [1, 2, 3, 4], "/")
    assert sides(game, 5) == "Y9 Y10 Y11 /"
    assert table.compose(st_env.rules("st2", damaged_to_win=5), lanes=lanes).outcome == (0, "damage")
    assert table.compose(st_env.rules("st2", damaged_to_win=6), lanes=lanes).outcome is None


@pytest.mark.parametrize("player, turns", [(0, "R1@1, G1@1"), (1, "G1@1")])
def test_the_last_turn_is_the_first_that_the_attacker_begins_with_no_deck(player, turns):
    game = play(compose(player=player, hands="R1 R2 / G1 G2", deck="P5"), turns)
    assert (game.outcome, game.player) == (None, 0)
    assert (play(game, "R2@2").outcome, game.player) == ((1, "held"), 0)


def test_the_attacker_can_win_in_his_last_turn():
    game = compose(hands="R11", lanes={2: "G11 / damaged"}, deck="")
    assert play(game, "R11@2").outcome == (0, "breach")


ATTACKER_FULL = {1: "R1 G5 /", 2: "B1 Y5 /"}
DEFENDER_FULL = {1: "P9 / R1 G5", 2: "/ B1 Y5"}


def test_an_attacker_without_room_must_retreat():
    game = table.compose(short_wall(), hands="P1", lanes=ATTACKER_FULL)
    assert moves(game) == {"retreat 1", "retreat 2"}
    assert moves(play(game, "retreat 2")) == {"retreat 1", "P1@2"}


def test_with_retreat_off_he_passes_and_does_not_draw():
    game = table.compose(short_wall(retreat=False), hands="P1", lanes=ATTACKER_FULL)
    assert moves(game) == {"pass"}
    assert hand(play(game, "pass"), 0) == {"P1"}


def test_a_blocked_defender_passes_and_may_pour_first():
    game = table.compose(short_wall(), player=1, hands="/ P1", lanes=DEFENDER_FULL)
    assert moves(game) == {"pass", "oil 1"}
    play(game, "oil 1, pass")
    assert (hand(game, 1), game.position()["passes"]) == ({"P1"}, 1)


def test_a_blocked_defender_discards_and_draws_which_is_no_pass():
    rules = short_wall(blocked_defender="discard")
    game = table.compose(rules, player=1, hands="/ P1 P2", lanes=DEFENDER_FULL, top="P7", passes=3)
    assert moves(game) == {"discard P1", "discard P2", "oil 1"}
    play(game, "oil 1, discard P2")
    assert (hand(game, 1), discarded(game)) == ({"P1", "P7"}, {"P9", "P2"})
    assert (game.outcome, game.position()["passes"]) == (None, 0)
    assert not moves(table.compose(rules, player=1, hands="/ P1"), "discard")


def test_a_blocked_defender_wins_as_his_turn_begins():
    game = table.compose(
        short_wall(blocked_defender="wins"), player=1, hands="P1 P10 / Y5", lanes={1: "P9 / R1 G5", 2: "/ B1"}
    )
    assert play(game, "Y5@2").outcome is None
    assert play(game.copy(), "P10@1").outcome is None
    assert (play(game, "P1@2").outcome, game.player) == ((1, "blocked"), 1)


def test_four_passes_hold_the_wall_whatever_else_those_turns_did():
    game = compose(lanes={1: "R1 /", 2: "G1 /"})
    assert play(game, "retreat 1, pass, oil 2, pass, pass").outcome is None
    assert (play(game, "pass").outcome, game.player) == ((1, "held"), 1)


def test_a_turn_with_a_claim_is_still_a_pass():
    game = table.compose(short_wall(claims="manual"), lanes={1: "R10 R11 /"}, passes=3)
    assert play(game, "claim 1, pass").outcome == (1, "held")
