"""ST1 with tactic cards."""

import functools

import pytest

import compose as table
import st_env
from compose import discarded, hand, is_main, lane, moves, owners, play, sides

compose = functools.partial(table.compose, "st1-tactics")
EXPERT = st_env.rules("st1-tactics", claims="manual", claim_timing="turn_start")
DRAWS = {"draw main", "draw tactic"}
ONE_STONE = st_env.rules("st1-tactics", lanes=1, stones_to_win=1, adjacent_to_win=1)


def test_hands_start_with_seven_main_cards_beside_a_second_deck():
    position = st_env.Game("st1-tactics", seed=0).position()
    assert [[is_main(card) for card in cards] for cards in position["hands"]] == [[True] * 7] * 2
    assert (len(position["deck"]), len(position["tactic_deck"])) == (40, 10)


@pytest.mark.parametrize("move, card", [("draw main", "O9"), ("draw tactic", "spy")])
def test_the_player_picks_a_deck(move, card):
    game = play(compose(hands="R1", top="O9 spy"), "R1@1")
    assert (moves(game), game.player) == (DRAWS, 0)
    assert (hand(play(game, move), 0), game.player) == ({card}, 1)


@pytest.mark.parametrize("deck, tactic_deck", [("O9", ""), ("", "spy"), ("", "")])
def test_with_one_deck_left_nobody_is_asked(deck, tactic_deck):
    game = play(compose(hands="R1", deck=deck, tactic_deck=tactic_deck), "R1@1")
    assert (hand(game, 0), game.player) == (set((deck + tactic_deck).split()), 1)


@pytest.mark.parametrize(
    "played, limit, allowed",
    [([0, 0], True, True), ([1, 2], True, True), ([1, 0], True, False), ([3, 0], False, True)],
)
def test_the_limit_on_the_lead(played, limit, allowed):
    rules = st_env.rules("st1-tactics", lead_limit=limit)
    game = table.compose(rules, hands="R1 spy fog recruit", tactics_played=played)
    assert [move in moves(game) for move in ("spy@1", "fog@1", "recruit")] == [allowed] * 3


def test_a_tactic_card_is_played_instead_of_a_main_card_and_counted():
    game = play(compose(hands="R1 spy fog / G1 mud", tactic_deck=""), "spy@1, G1@1")
    assert not moves(game, "fog")
    play(game, "R1@2, mud@9")
    assert game.position()["tactics_played"] == [1, 1] and moves(game, "fog")


def test_who_cannot_place_a_main_card_may_pass_or_play_a_tactic_card():
    assert moves(table.compose(ONE_STONE, hands="spy")) == {"pass", "spy@1"}
    assert moves(table.compose(ONE_STONE, hands="R9 fog spy", lanes={1: "R1 G2 B4 /"})) == {"pass", "fog@1"}
    assert moves(table.compose(ONE_STONE, hands="R9 fog")) == {"R9@1", "fog@1"}


def test_each_player_may_play_one_joker():
    game = play(compose(hands="joker1 joker2 / fog", tactic_deck=""), "joker2@1, fog@9")
    assert not moves(game, "joker1")
    game = play(compose(hands="joker1 / joker2", tactic_deck=""), "joker1@1")
    assert moves(game, "joker2")


def test_a_joker_that_has_left_the_table_still_counts():
    game = compose(hands="joker1 joker2 / desert", tactic_deck="")
    assert not moves(play(game, "joker1@1, desert, pick joker1"), "joker2")


@pytest.mark.parametrize(
    "winner, loser",
    [
        pytest.param("R5 R6 joker1", "G4 G5 G6", id="a joker takes its best value"),
        pytest.param("R9 G9 joker1", "R8 G8 B8", id="a joker as same value"),
        pytest.param("R5 R6 spy", "G4 G5 G6", id="the spy is a 7 of any colour"),
        pytest.param("G1 B2 Y3", "R8 G8 spy", id="the spy is no 8"),
        pytest.param("R2 R3 shield", "G9 B9 Y9", id="the shield as 1"),
        pytest.param("R1 R3 shield", "G9 B9 Y9", id="the shield as 2"),
        pytest.param("R4 R5 shield", "G2 G3 G4", id="the shield as 3"),
        pytest.param("G1 B1 Y1", "R5 R6 shield", id="the shield is no 4"),
        pytest.param("R9 R1 joker1", "G9 G8 G1", id="the twin of a card on its own side"),
        pytest.param("R5 R6 joker1", "R7 G7 B7", id="the twin of a card seen elsewhere"),
        pytest.param("joker1 spy R8", "G6 G7 G8", id="two wild cards"),
        pytest.param("joker1 spy shield", "G9 G8 G1", id="three wild cards"),
    ],
)
def test_wild_cards(winner, loser):
    assert "claim 1" in moves(table.compose(EXPERT, lanes={1: f"{winner} / {loser} first=1"}))
    assert "claim 1" not in moves(table.compose(EXPERT, lanes={1: f"{loser} / {winner} first=0"}))


def test_a_joker_stays_within_the_values_of_the_deck():
    lanes = {1: "R8 R9 joker1 / G7 G8 G9 first=1"}
    assert "claim 1" not in moves(table.compose(EXPERT, lanes=lanes))
    assert "claim 1" in moves(table.compose(st_env.rules(EXPERT, max_value=10), lanes=lanes))


@pytest.mark.parametrize("seen, claim", [("G7", False), ("G8", False), ("G7 G8", True)])
def test_in_a_proof_an_opposing_wild_card_suits_each_completion(seen, claim):
    game = table.compose(EXPERT, lanes={1: "R5 R6 R7 / G9 joker1"}, discard=seen)
    assert ("claim 1" in moves(game)) == claim


def test_fog_makes_a_stone_go_to_the_higher_total():
    game = play(compose(hands="fog", lanes={1: "R9 G9 B1 / Y1 Y2 Y3 first=1"}), "fog@1")
    assert (owners(game), lane(game, 1)["modes"], lane(game, 1)["first"]) == ({1: 0}, ["fog"], 1)
    assert (sides(game, 1), discarded(game)) == ("R9 G9 B1 / Y1 Y2 Y3", set())


def test_mud_asks_for_four_cards_and_clears_priority():
    game = compose(hands="mud R4 / Y9", lanes={1: "R1 R2 R3 / Y5 Y6 Y7 first=1"}, tactic_deck="")
    play(game, "mud@1")
    assert (lane(game, 1)["first"], lane(game, 1)["modes"]) == (None, ["mud"])
    assert "mud" not in discarded(game)
    assert owners(play(game, "Y9@1, R4@1")) == {1: 0}


def test_fog_and_mud_share_a_stone():
    game = compose(hands="mud R9 / fog Y4", lanes={1: "R1 G5 B9 / Y1 Y2 Y3 first=0"}, tactic_deck="")
    play(game, "mud@1, fog@1, R9@1")
    assert (lane(game, 1)["modes"], owners(game)) == (["fog", "mud"], {1: 0})


def test_nothing_reaches_a_claimed_stone():
    game = compose(hands="fog mud spy redeploy desert betray", lanes={1: "R1 / G7 G8 G9 owner=1"})
    assert moves(game) == {"pass", *(f"{card}@{n}" for card in ("fog", "mud", "spy") for n in range(2, 10))}


def test_recruit_draws_three_and_puts_two_under_their_own_decks():
    game = play(compose(hands="recruit R1", top="O9 O8 spy"), "recruit")
    for move in ("draw main", "draw tactic", "draw main"):
        assert moves(game) == DRAWS
        game.play(move)
    assert moves(game) == {"pick R1", "pick O9", "pick O8", "pick spy"}
    position = play(game, "pick spy, pick R1").position()
    assert (position["deck"][-1], position["tactic_deck"][-1]) == ("R1", "spy")
    assert (hand(game, 0), game.player) == ({"O9", "O8"}, 1)


def test_each_card_put_back_goes_to_the_very_bottom():
    game = compose(hands="recruit", deck="O1 O2 O3 O4", tactic_deck="")
    assert play(game, "recruit, pick O3, pick O1").position()["deck"] == ["O4", "O3", "O1"]


def test_recruit_stops_asking_when_a_deck_runs_out():
    game = play(compose(hands="recruit", deck="O1 O2 O3", tactic_deck="spy"), "recruit, draw tactic")
    assert moves(game) == {"pick spy", "pick O1", "pick O2"}


def test_recruit_with_fewer_than_three_cards_left():
    game = play(compose(hands="recruit", deck="O1 O2", tactic_deck=""), "recruit, pick O1")
    assert (hand(game, 0), game.position()["deck"], game.player) == ({"O2"}, ["O1"], 1)
    game = play(compose(hands="recruit", deck="", tactic_deck="spy"), "recruit")
    assert (hand(game, 0), game.player) == ({"spy"}, 1)
    assert moves(compose(hands="recruit", deck="", tactic_deck="")) == {"pass"}


def test_redeploy_moves_or_discards_an_own_troop():
    lanes = {1: "R1 spy / G1", 2: "B1 Y2 P4 /", 3: "owner=1", 9: "O5 /"}
    game = play(compose(hands="redeploy", lanes=lanes), "redeploy")
    assert moves(game) == {f"pick {card}" for card in ("R1", "spy", "B1", "Y2", "P4", "O5")}
    assert moves(play(game, "pick spy")) == {"to discard", *(f"to {n}" for n in range(4, 10))}
    assert sides(game, 1) == "R1 spy / G1"
    assert discarded(play(game.copy(), "to discard")) == {"redeploy", "spy"}
    play(game, "to 9")
    assert (sides(game, 1), sides(game, 9), moves(game)) == ("R1 / G1", "O5 spy /", DRAWS)


def test_desert_discards_an_opposing_troop():
    game = play(compose(hands="desert", lanes={1: "R1 G2 B4 / G1 spy Y5 first=1"}), "desert")
    assert moves(game) == {"pick G1", "pick spy", "pick Y5"}
    play(game, "pick spy")
    assert (sides(game, 1), lane(game, 1)["first"]) == ("R1 G2 B4 / G1 Y5", 0)
    assert (discarded(game), moves(game)) == ({"desert", "spy"}, DRAWS)


def test_betray_takes_an_opposing_main_card_to_any_stone_with_room():
    game = compose(hands="betray", lanes={1: "R7 R8 / R9 spy", 2: "B1 Y2 P4 /", 3: "owner=1"})
    assert moves(play(game, "betray")) == {"pick R9"}
    assert moves(play(game, "pick R9")) == {f"to {n}" for n in (1, 4, 5, 6, 7, 8, 9)}
    play(game, "to 1")
    assert (sides(game, 1), owners(game)) == ("R7 R8 R9 / spy", {1: 0, 3: 1})


@pytest.mark.parametrize(
    "card, text",
    [
        ("redeploy", "/ G1"),
        ("desert", "R1 /"),
        ("betray", "/ spy"),
        ("betray", "R1 G2 B4 / Y9"),
        ("spy", "R1 G2 B4 /"),
    ],
)
def test_a_card_without_a_target_cannot_be_played(card, text):
    assert moves(table.compose(ONE_STONE, hands=card, lanes={1: text})) == {"pass"}


@pytest.mark.parametrize("card", ["recruit", "redeploy", "desert", "betray"])
def test_an_action_card_is_discarded_as_soon_as_it_is_played(card):
    game = play(compose(hands=card, lanes={1: "R1 / G1"}), card)
    assert (discarded(game), game.player) == ({card}, 0)
