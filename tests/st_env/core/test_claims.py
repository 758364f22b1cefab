"""Formations, faces, priority, proofs and manual claims."""

import pytest

import st_env
from compose import compose, damaged, hand, lane, moves, owners, play, sides

EXPERT = st_env.rules("st1", claims="manual", claim_timing="turn_start")


def attacker_may_claim(face, text, **parts):
    rules = st_env.rules("st2", wall=[f"{face}/2 any"], damaged_to_win=1, claims="manual")
    return "claim 1" in moves(compose(rules, lanes={1: text}, **parts))


@pytest.mark.parametrize(
    "face, winner, loser",
    [
        pytest.param("3 any", "R1 R2 R3", "G9 B9 Y9", id="colour run beats same value"),
        pytest.param("3 any", "R1 G1 B1", "Y9 Y8 Y6", id="same value beats colour"),
        pytest.param("3 any", "R1 R2 R4", "G7 B8 Y9", id="colour beats run"),
        pytest.param("3 any", "R1 G2 B3", "G9 B9 Y8", id="run beats sum"),
        pytest.param("3 any", "R3 R1 R2", "G9 B9 Y9", id="order of play does not matter"),
        pytest.param("3 any", "G9 B9 Y8", "R10 G11 B0", id="runs do not wrap around"),
        pytest.param("3 any", "R2 R3 R4", "G1 G2 G3", id="higher colour run"),
        pytest.param("3 any", "R2 G2 B2", "R1 G1 B1", id="higher same value"),
        pytest.param("3 any", "R4 R5 R7", "G1 G2 G9", id="colours go by total, not top card"),
        pytest.param("3 any", "R2 G3 B4", "R1 G2 B3", id="higher run"),
        pytest.param("3 any", "R5 G5 B7", "R1 G1 B9", id="a pair is a sum"),
        pytest.param("2 any", "R0 R1", "G9 B9", id="colour run of two"),
        pytest.param("4 any", "R0 G1 B2 Y3", "R9 G9 B9 Y8", id="three alike among four are a sum"),
        pytest.param("3 high", "R9 G9 B1", "Y5 Y6 Y7", id="high counts only the total"),
        pytest.param("3 low", "R1 G1 B3", "Y1 Y2 Y3", id="low counts only the total"),
        pytest.param("2 same", "R1 G1", "Y10 Y11", id="same beats everything else"),
        pytest.param("2 same", "R9 G5", "Y6 Y7", id="on same the rest are sums"),
        pytest.param("3 colour", "R1 R2 R4", "G9 B9 Y9", id="colour beats everything else"),
        pytest.param("3 colour", "R9 G9 B1", "G6 B6 Y6", id="on colour the rest are sums"),
        pytest.param("3 colour", "R1 R2 R10", "G3 G4 G5", id="on colour a colour run is a colour"),
        pytest.param("3 run", "R1 G2 B3", "G9 B9 Y9", id="run beats everything else"),
        pytest.param("3 run", "R9 G9 B1", "Y2 Y7 Y9", id="on run the rest are sums"),
        pytest.param("3 run", "R2 G3 B4", "Y1 Y2 Y3", id="on run a colour run is a run"),
    ],
)
def test_the_stronger_side_wins_whoever_completed_first(face, winner, loser):
    assert attacker_may_claim(face, f"{winner} / {loser} first=1")
    assert not attacker_may_claim(face, f"{loser} / {winner} first=0")


def test_between_equal_totals_the_side_completed_first_wins():
    rules = st_env.rules("st1", early_claims=False)
    game = compose(rules, hands="R7 R1 / P7", lanes={3: "R5 G6 / B5 Y6"})
    play(game, "R7@3, P7@3")
    assert (lane(game, 3)["first"], owners(game)) == (0, {})
    assert owners(play(game, "R1@1")) == {3: 0}


def test_a_complete_side_takes_no_more_cards():
    game = compose("st2", hands="R1", lanes={1: "G1 B2 Y9", 2: "G3 B4 Y5 P9", 4: "G7 B9", 5: "P1 P2"})
    assert moves(game, "R1") == {"R1@3", "R1@5", "R1@6", "R1@7"}


@pytest.mark.parametrize(
    "text, move, first",
    [
        pytest.param("R1 G5 / B7 B8 first=0", "oil 4", 1, id="to the other complete side"),
        pytest.param("R1 G5 / B7", "oil 4", None, id="to nobody"),
    ],
)
def test_a_side_that_stops_being_complete_loses_priority(text, move, first):
    assert lane(play(compose("st2", player=1, lanes={4: text}), move), 4)["first"] == first


def test_priority_is_not_won_back_by_completing_again():
    game = compose("st2", player=1, hands="Y5 / P1", lanes={4: "R5 G9 / B5 Y9 first=0"})
    play(game, "oil 4, P1@1, Y5@4")
    assert (sides(game, 4), lane(game, 4)["first"], damaged(game)) == ("G9 Y5 / B5 Y9", 1, [])


@pytest.mark.parametrize(
    "text, parts, claim",
    [
        pytest.param("R8 R9 /", {}, False, id="own side incomplete"),
        pytest.param("R7 R8 R9 /", {}, True, id="a completion that only ties does not block"),
        pytest.param("R5 R6 R7 / G8 G9", {}, False, id="unseen G7 blocks"),
        pytest.param("R5 R6 R7 / G8 G9", {"discard": "G7"}, True, id="discarded cards are seen"),
        pytest.param("R5 R6 R7 / G8 G9", {"hands": "G7"}, False, id="own hand is no evidence"),
        pytest.param("R5 R6 R7 / G8 G9", {"hands": "/ G7"}, False, id="nor is the other hand"),
        pytest.param("R1 G1 B3 / Y9", {"deck": "Y8"}, True, id="too few unseen cards"),
        pytest.param("R1 G1 B3 / Y9", {"deck": "Y8 O1"}, False, id="just enough unseen cards"),
        pytest.param("R9 G9 B4 / Y9", {"deck": "O9 P4 G1"}, True, id="exact: best is an equal sum"),
        pytest.param("R9 G9 B4 / Y9", {"deck": "O9 P5 G1"}, False, id="exact: best is one more"),
    ],
)
def test_proofs(text, parts, claim):
    assert ("claim 1" in moves(compose(EXPERT, lanes={1: text}, **parts))) == claim


@pytest.mark.parametrize("elsewhere", ["G7 /", "/ G7", "G7 B7 Y7 / owner=0"])
def test_cards_on_the_table_are_seen_even_on_a_claimed_stone(elsewhere):
    assert "claim 1" in moves(compose(EXPERT, lanes={1: "R5 R6 R7 / G8 G9", 9: elsewhere}))


def test_unplayed_tactic_cards_play_no_part_in_a_proof():
    game = compose("st1-tactics", hands="R7 / joker1 mud", lanes={1: "R5 R6 / G8 G9"}, discard="G7")
    assert owners(play(game, "R7@1")) == {1: 0}


def test_cauldrons_and_zero_against_eleven_play_no_part_in_a_proof():
    assert attacker_may_claim("2 any", "R10 R11 / G1", hands="/ R0")
    # Played, G11 would cancel G0; in a proof it completes a colour run.
    assert not attacker_may_claim("2 any", "G0 G1 / G10", discard="G9")


def test_without_early_claims_both_sides_must_be_complete():
    rules = st_env.rules(EXPERT, early_claims=False)
    assert moves(
        compose(rules, lanes={1: "R7 R8 R9 / G1 B1", 2: "B7 B8 B9 / G2 B2 Y4 first=1"}), "claim"
    ) == {"claim 2"}


TWO_WON = {2: "R7 R8 R9 /", 6: "G7 G8 G9 /"}


def test_manual_claims_follow_the_play_and_precede_the_draw():
    game = compose(st_env.rules("st1", claims="manual"), hands="B1", lanes=TWO_WON, top="O4")
    assert not moves(game, "claim") and "end" not in moves(game)
    assert moves(play(game, "B1@1")) == {"claim 2", "claim 6", "end"}
    assert moves(play(game, "claim 6")) == {"claim 2", "end"}
    assert (game.player, hand(game, 0)) == (0, set())
    play(game, "claim 2")
    assert (game.player, hand(game, 0), owners(game)) == (1, {"O4"}, {2: 0, 6: 0})


def test_end_leaves_a_claim_for_later():
    game = compose(st_env.rules("st1", claims="manual"), hands="B1 B2 / Y1", lanes=TWO_WON)
    play(game, "B1@1, end, Y1@2")
    assert (game.player, owners(game)) == (0, {})
    assert moves(play(game, "B2@1")) == {"claim 2", "claim 6", "end"}


def test_a_manual_claim_may_follow_a_pass():
    game = compose(st_env.rules("st1", claims="manual"), lanes=TWO_WON)
    assert moves(play(game, "pass")) == {"claim 2", "claim 6", "end"}


def test_expert_claims_stand_beside_the_play_and_need_no_end():
    game = compose(EXPERT, hands="B1", lanes=TWO_WON)
    assert moves(game) == {"claim 2", "claim 6", *(f"B1@{n}" for n in (1, 3, 4, 5, 7, 8, 9))}
    play(game, "claim 2, B1@1")
    assert (game.player, owners(game)) == (1, {2: 0})


def test_the_attacker_claims_by_hand_before_and_after_the_play():
    lanes = {1: "B1 /", 3: "G9 G10 /", 4: "R10 R11 /", 5: "Y9 Y10 Y11 /"}
    game = compose(st_env.rules("st2", claims="manual"), hands="G11 / P1", lanes=lanes)
    assert moves(game, "claim") == {"claim 4", "claim 5"} and "end" not in moves(game)
    assert moves(play(game, "claim 4, retreat 1, G11@3")) == {"claim 3", "claim 5", "end"}
    play(game, "claim 3, end")
    assert (game.player, damaged(game), moves(game, "claim")) == (1, [3, 4], set())
    assert play(game, "P1@1").player == 0


@pytest.mark.parametrize("claims", ["auto", "manual"])
def test_nothing_is_claimed_while_an_effect_is_unfinished(claims):
    game = compose(st_env.rules("st1-tactics", claims=claims), hands="redeploy", lanes={2: "R7 R8 R9 /"})
    assert moves(play(game, "redeploy")) == {"pick R7", "pick R8", "pick R9"}
    assert not moves(play(game, "pick R7"), "claim")
    assert owners(play(game, "to 1")) == {}


def test_a_claim_in_st1_leaves_priority_as_it_was():
    game = play(compose(hands="R7", lanes={3: "R5 R6 / G9 B9 Y9"}), "R7@3")
    assert (owners(game), lane(game, 3)["first"]) == ({3: 0}, 1)
