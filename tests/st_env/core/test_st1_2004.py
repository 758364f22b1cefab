"""The 2004 reading of ST1, and each of its options alone."""

import functools

import pytest

import compose as table
import st_env
from compose import discarded, hand, is_main, moves, owners, play, sides

compose = functools.partial(table.compose, "st1-2004")
AWARDED = "R1 G2 B4 / Y9 joker1 O9 first=0 owner=1"


def stones(owners):
    return {n: f"owner={owner}" for n, owner in enumerate(owners, 1)}


def test_tactic_cards_lie_in_the_main_deck():
    deck = st_env.rules("st1-2004").cards[::-1]
    game = st_env.Game("st1-2004", deck=deck)
    assert (hand(game, 0), len(deck)) == (set(deck[:6]), 64)
    assert not any(is_main(card) for card in hand(game, 0))
    assert (play(game, "fog@1").player, deck[12] in hand(game, 0)) == (1, True)
    with pytest.raises(st_env.PositionError, match="deck lacks: joker1"):
        st_env.Game("st1-2004", deck=[card for card in deck if is_main(card)])


def test_there_is_no_limit_on_the_lead():
    assert "spy@1" in moves(compose(hands="spy", tactics_played=[4, 0]))


def test_there_are_no_proofs():
    assert owners(play(compose(hands="R9", lanes={1: "R7 R8 /"}), "R9@1")) == {}


def test_a_full_stone_is_awarded_whoever_has_the_turn():
    assert owners(play(compose(hands="B4", lanes={1: "R1 G2 / Y7 Y8 Y9"}), "B4@1")) == {1: 1}
    assert owners(play(compose(hands="B4", lanes={1: "R1 G2 / Y1 O2 P4"}), "B4@1")) == {1: 1}


def test_the_award_waits_for_the_end_of_an_effect():
    game = play(compose(hands="betray", lanes={1: "R7 R8 / G1 B1 Y1", 2: "/ R9"}), "betray, pick R9")
    assert owners(game) == {}
    assert owners(play(game, "to 1")) == {1: 0}


def test_awards_go_lowest_first_and_can_win_for_the_waiting_player():
    rules = st_env.rules("st1", award_at_once=True, stones_to_win=1)
    game = table.compose(rules, lanes={2: "R1 G2 B4 / Y7 Y8 Y9 first=0", 5: "R7 R8 R9 / O1 O2 P4 first=0"})
    assert (game.outcome, owners(game), game.player) == ((1, "stones"), {2: 1}, 0)


def test_only_the_last_stone_ends_the_game():
    game = compose(hands="B4", lanes={**stones([0, 0, 0, 0, 0, 1, 1, 1]), 9: "R1 G2 / Y7 Y8 Y9"})
    assert game.outcome is None
    assert play(game, "B4@9").outcome == (0, "majority")


def test_equal_stones_are_a_draw():
    rules = st_env.rules("st1-2004", lanes=2)
    game = table.compose(rules, hands="B4", lanes={1: "owner=0", 2: "R1 G2 / Y7 Y8 Y9"})
    assert play(game, "B4@2").outcome == (None, "majority")


def test_four_passes_end_the_game():
    assert play(compose(lanes=stones([1, 1, 1, 0]), passes=3), "pass").outcome == (1, "stalled")


def test_scout_shows_the_other_hand_and_asks_nothing():
    game = play(compose(hands="scout / R1 fog", top="O9"), "scout")
    assert game.view(0)["hands"] == [["O9"], ["R1", "fog"]]
    assert (game.player, discarded(game)) == (1, {"scout"})


def test_redeploy_cannot_discard():
    game = play(compose(hands="redeploy", lanes={1: "R1 /"}), "redeploy, pick R1")
    assert moves(game) == {f"to {n}" for n in range(2, 10)}


def test_only_picks_that_can_be_finished_are_legal():
    two = st_env.rules("st1-2004", lanes=2)
    game = table.compose(two, hands="redeploy", lanes={1: "R1 /", 2: "G1 B2 Y4 /"})
    assert moves(play(game, "redeploy")) == {"pick G1", "pick B2", "pick Y4"}
    assert moves(table.compose(two, hands="redeploy", lanes={1: "R1 /", 2: "owner=0"})) == {"pass"}


def test_desert_takes_from_an_awarded_stone_in_place_of_the_draw():
    game = play(compose(hands="desert", lanes={1: AWARDED, 2: "/ P5"}), "desert")
    assert moves(game) == {"pick Y9", "pick joker1", "pick O9"}
    play(game, "pick Y9")
    assert (sides(game, 1), owners(game)) == ("R1 G2 B4 / joker1 O9", {1: 1})
    assert (hand(game, 0), discarded(game), game.player) == ({"Y9"}, {"desert"}, 1)
    assert moves(compose(hands="desert", lanes={2: "/ P5"})) == {"pass"}


def test_a_card_taken_to_the_hand_is_unseen_again():
    rules = st_env.rules("st1-tactics", desert_awarded=True)
    game = table.compose(rules, hands="desert", lanes={1: AWARDED, 2: "R5 R6 R7 / Y7 Y8"}, discard="Y6")
    assert owners(play(game.copy(), "desert, pick O9")) == {1: 1, 2: 0}
    assert owners(play(game, "desert, pick Y9")) == {1: 1}


def test_betray_takes_any_troop_from_any_stone():
    game = play(compose(hands="betray joker2", lanes={1: AWARDED, 2: "/ P5"}), "betray")
    assert moves(game) == {"pick Y9", "pick joker1", "pick O9", "pick P5"}
    assert moves(play(game, "pick joker1")) == {f"to {n}" for n in range(2, 10)}
    play(game, "to 2, pass")
    assert (sides(game, 2), owners(game)) == ("joker1 / P5", {1: 1})
    assert "joker2@2" in moves(game)


def test_a_deserted_joker_counts_when_it_is_played_from_the_hand():
    game = play(
        compose(hands="desert joker2", lanes={1: AWARDED}), "desert, pick joker1, pass, joker1@2, pass"
    )
    assert not moves(game, "joker2")
