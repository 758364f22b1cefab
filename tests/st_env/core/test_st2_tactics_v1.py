"""ST2 with the action cards of our one source: enlist, blast, restock and swap."""

import functools

import pytest

import compose as table
import st_agents
import st_env
from compose import damaged, discarded, hand, lane, moves, play, sides
from st_env.render import narrate, text

V1 = "st2-tactics-v1"
compose = functools.partial(table.compose, V1)
MIXED = st_env.rules(V1, tactics=["swap", "restock", "recruit", "explode", "blast"], lead_limit=False)
HANDS = "swap R1 R2 R3 R4 / G1 G2 G3 G4 spy"
MINE, THEIRS = "swap, pick R1, pick R2, pick R3", "pick G1, pick G2, pick G3"


def visible(pile):
    return [card for card in pile if card]


def test_the_preset_differs_from_st2_tactics_in_four_cards():
    old, new = st_env.rules("st2-tactics-v0"), st_env.rules(V1)
    assert set(old.tactics) - set(new.tactics) == {"recruit", "explode", "support", "exchange"}
    assert set(new.tactics) - set(old.tactics) == {"enlist", "blast", "restock", "swap"}
    assert st_env.rules(old, tactics=new.tactics).model_dump() == new.model_dump() | {"preset": old.preset}


@pytest.mark.parametrize("card", ["enlist", "blast", "restock", "swap"])
def test_the_new_cards_are_of_st2_and_need_a_target(card):
    with pytest.raises(st_env.RulesError, match="other game"):
        st_env.rules("st1", tactics=[card])
    with pytest.raises(st_env.IllegalMove, match="no legal target"):
        compose(hands=f"{card} R1").play(card)


def test_enlist_does_what_support_does_and_cancels():
    rules = st_env.rules(V1, tactics=["enlist", "support"])
    for card in rules.tactics:
        game = table.compose(
            rules, hands=card, discard="R0 G5", lanes={2: "/ R11", 4: "B1 Y5 / P1 P2 first=0"}
        )
        assert moves(play(game, card)) == {"pick R0", "pick G5"}
        assert moves(play(game, "pick R0")) == {f"to {number}" for number in (1, 2, 3, 5, 6, 7)}
        assert sides(play(game.copy(), "to 1"), 1) == "R0 /" and "R11" in discarded(play(game, "to 2"))


def test_blast_discards_either_players_side_by_its_oldest_troop():
    game = play(compose(hands="blast", lanes={1: "R1 R2 / G3 G4 G5", 2: "/ spy B2 damaged"}), "blast")
    assert moves(game) == {"pick R1", "pick G3", "pick spy"}
    for pick, left in (("R1", "/ G3 G4 G5"), ("G3", "R1 R2 /")):
        after = play(game.copy(), f"pick {pick}")
        assert (sides(after, 1), damaged(after)) == (left, [2])
    assert discarded(play(game, "pick spy")) == {"blast", "spy", "B2"}


def test_a_blasted_side_loses_its_priority_and_the_turn_goes_on():
    game = compose(player=1, hands="/ blast", lanes={4: "R1 G5 / B8 B9 first=1"})
    play(game, "blast, pick B8")
    assert (lane(game, 4)["first"], moves(game)) == (0, {"draw main", "draw tactic"})


def test_blasting_or_redeploying_your_own_troops_is_no_retreat():
    rules = st_env.rules(V1, max_retreats=1)
    for effect in ("blast, pick R1", "redeploy, pick R1, to discard"):
        game = play(table.compose(rules, hands="blast redeploy", lanes={1: "R1 /"}), effect)
        assert (sides(game, 1), game.position()["retreats"]) == ("/", 1)


def test_restock_needs_two_main_cards_in_the_pile_and_two_in_the_main_deck():
    assert "restock" in moves(compose(hands="restock", discard="R1 R2"))
    assert "restock" not in moves(compose(hands="restock", discard="R1 spy"))
    assert "restock" in moves(compose(hands="restock", deck="R1 R2"))
    assert "restock" not in moves(compose(hands="restock", deck="R1"))


def test_restock_puts_two_distinct_cards_under_the_deck_at_the_second_pick():
    game = play(compose(hands="restock", discard="R0 R11 R3 spy"), "restock")
    assert moves(game) == {"pick R0", "pick R11", "pick R3"}
    assert moves(play(game, "pick R11")) == {"pick R0", "pick R3"} and "R11" in discarded(game)
    play(game, "pick R0")
    assert discarded(game) == {"R3", "spy", "restock"} and moves(game) == {"draw main", "draw tactic"}
    for viewer in range(2):
        assert game.view(viewer)["deck"][-3:] == [None, "R11", "R0"]


def test_restocked_cards_are_unseen_again_and_can_block_a_proof():
    elsewhere = " ".join(f"{colour}{value}" for colour in "GBYP" for value in (10, 11))
    parts = {"hands": "R9 / restock", "player": 1, "lanes": {4: "R7 R8 / G9"}, "discard": f"G8 {elsewhere}"}
    assert damaged(play(compose(**parts), "restock, pick B10, pick B11, draw main")) == [4]
    assert damaged(play(compose(**parts), "restock, pick G10, pick B11, draw main")) == []


def test_restocked_cards_stay_visible_once_drawn_until_the_other_recruits():
    game = table.compose(MIXED, hands="restock G1 G2 / recruit B1 B2", deck="Y1 Y2", tactic_deck="")
    play(game, "restock, pick R1, pick R2, B1@1, G1@1")
    assert (visible(game.view(1)["hands"][0]), game.view(0)["deck"]) == (["R1"], ["R2"])
    play(game, "B2@1")
    assert visible(game.view(0)["hands"][1]) == ["R2"]
    game = table.compose(
        MIXED, hands="restock / recruit B1 B2", top="Y1 Y2 Y3 Y4", discard="R1 R2", tactic_deck=""
    )
    play(game, "restock, pick R1, pick R2, recruit, pick B1")
    assert (visible(game.view(0)["deck"]), visible(game.view(1)["deck"])) == ([], ["R1", "R2", "B1"])


@pytest.mark.parametrize("hands", ["swap R1 R2 spy / G1 G2 G3", "swap R1 R2 R3 / G1 G2 spy"])
def test_swap_needs_three_main_cards_in_each_hand(hands):
    game = compose(hands=hands)
    assert "swap" not in moves(game) and "swap" not in moves(st_env.Game.from_view(game.view(0)))


def test_each_picks_three_main_cards_and_they_change_hands_at_the_sixth():
    game = play(compose(hands=HANDS), "swap, pick R1")
    assert (game.player, moves(game)) == (0, {"pick R2", "pick R3", "pick R4"})
    play(game, "pick R2, pick R3")
    assert (game.player, moves(game)) == (1, {"pick G1", "pick G2", "pick G3", "pick G4"})
    assert hand(play(game, "pick G1, pick G2"), 0) == {"R1", "R2", "R3", "R4"}
    play(game, "pick G3")
    assert (hand(game, 0), hand(game, 1)) == ({"G1", "G2", "G3", "R4"}, {"R1", "R2", "R3", "G4", "spy"})
    assert (game.player, moves(game)) == (0, {"draw main", "draw tactic"})


def test_neither_sees_the_others_picks_until_then():
    one, other = (play(compose(hands=HANDS), f"swap, pick R1, pick R2, pick {card}") for card in ("R3", "R4"))
    assert (one.view(1), one.history(1)) == (other.view(1), other.history(1)) and one.view(0) != other.view(0)
    one, other = (play(one.copy(), f"pick {card}") for card in ("G1", "G2"))
    assert (one.view(0), one.history(0)) == (other.view(0), other.history(0)) and one.view(1) != other.view(1)
    seen = one.rules.split_observation(st_agents.observe(one.view(1))["observation"])
    assert [one.rules.cards[i] for i in seen["picked"].nonzero()[0]] == ["G1"]


def test_each_then_knows_what_he_gave_and_forgets_nothing():
    game = compose(hands=HANDS, top="Y1", tactic_deck="", known=[["G4", "Y1"], ["R1"]])
    play(game, f"{MINE}, {THEIRS}")
    assert visible(game.view(0)["hands"][1]) == ["R1", "R2", "R3", "G4"]
    assert visible(game.view(1)["hands"][0]) == ["G1", "G2", "G3"]
    assert [event for _, event in game.history(0)[-4:]] == ["got G1", "got G2", "got G3", "got Y1"]
    assert [event for _, event in game.history(1)[-4:]] == ["pick G3", "got R1", "got R2", "got R3"]


def test_the_answer_to_a_swap_is_no_turn():
    manual = st_env.rules(V1, claims="manual")
    lanes = {1: "R5 /", 4: "R10 R11 /"}
    game = table.compose(manual, player=1, hands="G1 G2 G3 / swap R1 R2 R3", lanes=lanes, tactic_deck="")
    play(game, f"oil 1, {MINE}")
    assert (game.player, moves(game)) == (0, {"pick G1", "pick G2", "pick G3"})
    assert st_env.Game.from_position(game.position()).position() == game.position()
    assert len(hand(play(game, THEIRS), 0)) == 3 and len(hand(game, 1)) == 4 and "claim 4" in moves(game)

    blocked = st_env.rules(V1, wall=["2 any/2 any"], damaged_to_win=1, blocked_defender="wins")
    game = play(table.compose(blocked, hands=HANDS, lanes={1: "/ B1 B2"}), MINE)
    assert (game.outcome, game.player) == (None, 1)
    assert play(game, f"{THEIRS}, draw main").outcome == (1, "blocked")


def test_a_swap_in_the_last_turn_ends_the_game_in_the_attackers_turn():
    game = play(compose(hands=HANDS, deck=""), MINE)
    game = play(st_env.Game.from_position(game.position()), THEIRS)
    assert (game.outcome, game.player) == ((1, "held"), 0)


def test_a_view_of_a_swap_imagines_the_others_picks():
    view = play(compose(hands=HANDS), MINE).view(1)
    games = [play(st_env.Game.from_view(view, seed), THEIRS) for seed in range(5)]
    assert {len(hand(game, 1)) for game in games} == {5} and len({str(game.view(1)) for game in games}) == 5


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"offered": ["R1", "R2"]}, "must list 3 of player 0"),
        ({"offered": ["R1", "R2", "R3", "G1"]}, "must list 0 of player 1"),
        ({"offered": ["R1", "R2", "R3", "spy"]}, "no main cards of a hand: spy"),
        ({"phase": "play", "effect": None, "returns": 0, "closing_draw": False}, "during a swap only"),
    ],
)
def test_a_swap_that_does_not_add_up_is_refused(change, cause):
    position = play(compose(hands=HANDS), MINE).position()
    with pytest.raises(st_env.PositionError, match=cause):
        st_env.Game.from_position(position | {"turn": position["turn"] | change})


def test_the_new_cards_in_words():
    game = play(compose(hands=HANDS, top="Y1", tactic_deck=""), f"{MINE}, pick G1, pick G2")
    assert "Your move: pick a card to give away for swap, 1 to go." in text(game.view(1))
    assert narrate(game, "pick G3", 0) == [
        "The Defender picks a card to give away.",
        "You give R1, R2 and R3.",
        "The Defender gives G1, G2 and G3.",
        "You draw Y1.",
    ]
    game = play(compose(hands="restock", discard="R1 R2", top="Y1", tactic_deck=""), "restock, pick R2")
    assert narrate(game, "pick R1", 0) == ["You put R2 and then R1 under the deck.", "You draw Y1."]
    game = play(compose(hands="blast", lanes={2: "/ G1 G2"}), "blast")
    assert narrate(game, "pick G1", 0) == ["You blast a side of tile 2, discarding G1 and G2."]
