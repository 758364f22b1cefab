"""The turn and the endings of ST1."""

import pytest

import st_env
from compose import compose, hand, moves, owners, play, sides

WON = "R7 R8 R9 /"


def stones(*numbers, owner=0):
    return dict.fromkeys(numbers, f"owner={owner}")


def test_a_turn_plays_one_card_and_draws_one():
    game = compose(hands="R1 G2 / B3", top="O9")
    assert moves(game) == {f"{card}@{n}" for card in ("R1", "G2") for n in range(1, 10)}
    play(game, "R1@4")
    assert (sides(game, 4), hand(game, 0), game.player) == ("R1 /", {"G2", "O9"}, 1)


def test_play_goes_on_without_draws_when_the_deck_is_empty():
    game = play(compose(hands="R1 G2 / B3", deck=""), "R1@4, B3@4")
    assert (hand(game, 0), hand(game, 1), game.outcome) == ({"G2"}, set(), None)


def test_a_claimed_stone_keeps_its_cards_and_takes_no_more():
    game = play(compose(hands="R9 / B3", lanes={4: "R7 R8 / G1"}), "R9@4")
    assert (owners(game), sides(game, 4)) == ({4: 0}, "R7 R8 R9 / G1")
    assert "B3@4" not in moves(game)


def test_a_player_claims_only_after_his_own_play():
    game = compose(player=1, hands="B1 / G7", lanes={1: "R5 R6 R7 / G8 G9"})
    assert owners(play(game, "G7@5")) == {}
    assert owners(play(game, "B1@9")) == {1: 0}


def test_the_expert_claims_only_at_the_start_of_his_turn():
    game = compose(st_env.rules("st1", claim_timing="turn_start"), hands="R9 / B3", lanes={4: "R7 R8 /"})
    assert owners(play(game, "R9@4")) == {}
    assert owners(play(game, "B3@4")) == {4: 0}


@pytest.mark.parametrize(
    "held, options, outcome",
    [
        pytest.param((4, 6), {}, (0, "adjacent"), id="three adjacent"),
        pytest.param((1, 2, 7, 9), {}, (0, "stones"), id="five stones"),
        pytest.param((1, 3, 4, 9), {}, (0, "adjacent"), id="both at once"),
        pytest.param((1, 8, 9), {}, None, id="the row is no ring"),
        pytest.param((4,), {"adjacent_to_win": 2}, (0, "adjacent"), id="adjacent_to_win"),
        pytest.param((4, 6), {"adjacent_to_win": 4}, None, id="a longer row"),
        pytest.param((1,), {"stones_to_win": 2}, (0, "stones"), id="stones_to_win"),
    ],
)
def test_winning(held, options, outcome):
    game = compose(st_env.rules("st1", **options), hands="B1", lanes={**stones(*held), 5: WON})
    assert play(game, "B1@3" if 3 not in held else "B1@2").outcome == outcome


def test_an_opposing_stone_breaks_a_row():
    game = compose(hands="B1", lanes={**stones(2, 3), **stones(4, owner=1), 5: WON})
    assert play(game, "B1@9").outcome is None


def test_claims_go_lowest_first_and_the_game_ends_the_moment_it_is_won():
    lanes = {**stones(2, 3, owner=1), 4: "/ R7 R8 R9", 8: "/ G7 G8 G9"}
    game = play(compose(player=1, hands="/ B1", lanes=lanes), "B1@9")
    assert (game.outcome.winner, game.outcome.reason, game.player) == (1, "adjacent", 1)
    assert (owners(game), hand(game, 1), game.legal_moves()) == ({2: 1, 3: 1, 4: 1}, set(), [])


def test_a_player_without_room_passes_claims_and_does_not_draw():
    rules = st_env.rules("st1", lanes=2, stones_to_win=2, adjacent_to_win=2)
    game = compose(rules, hands="B1 / B2", lanes={1: WON, 2: "G1 Y2 P4 /"})
    assert (game.legal_moves(), game.player) == (["pass"], 0)
    play(game, "pass")
    assert (owners(game), hand(game, 0), game.player) == ({1: 0}, {"B1"}, 1)
    assert "pass" not in moves(game)


@pytest.mark.parametrize(
    "lanes, winner", [(stones(1), 0), ({**stones(1), **stones(4, 6, owner=1)}, 1), ({}, None)]
)
def test_after_four_passes_more_stones_wins(lanes, winner):
    game = play(compose(lanes=lanes), "pass, pass, pass")
    assert game.outcome is None
    assert (play(game, "pass").outcome, game.player) == ((winner, "stalled"), 1)


def test_a_play_breaks_the_row_of_passes():
    game = play(compose(hands="/ B1", deck="", passes=2), "pass, B1@1, pass, pass, pass")
    assert game.outcome is None


def test_the_fourth_pass_ends_the_game_after_its_claims():
    assert play(compose(lanes={5: WON}, passes=3), "pass").outcome == (0, "stalled")
    assert play(compose(lanes={**stones(3, 4), 5: WON}, passes=3), "pass").outcome == (0, "adjacent")
    manual = play(compose(st_env.rules("st1", claims="manual"), lanes={5: WON}, passes=3), "pass")
    assert play(manual.copy(), "claim 5").outcome == (0, "stalled")
    assert play(manual, "end").outcome == (None, "stalled")
