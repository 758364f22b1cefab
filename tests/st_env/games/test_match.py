import copy
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import st_env
from compose import position
from st_env import Game, Match, render
from st_env._games import scoring

SAMPLE = Path(__file__).parents[2] / "samples" / "match.json"
# The deck starts empty, so the Attacker has one turn to complete a side of four: the wall always holds.
ALWAYS_LEVEL = st_env.rules(
    "st2", colours=2, max_value=3, hand_size=4, wall=["4 any/4 any"], damaged_to_win=1, cauldrons=0
)


def stones(winner, first, second):
    """A finished ST1 game in which the seats hold these stones."""
    lanes = {n: f"owner={seat}" for seat, held in enumerate((first, second)) for n in held}
    reason = "stalled" if winner is None else "adjacent"
    return position("st1", lanes=lanes, outcome={"winner": winner, "reason": reason})


def taken(deck):
    return position("st2", deck=deck, outcome={"winner": 0, "reason": "breach"})


def held(damaged, cauldrons):
    lanes = dict.fromkeys(range(1, damaged + 1), "damaged")
    return position("st2", lanes=lanes, cauldrons=cauldrons, outcome={"winner": 1, "reason": "held"})


def record_of(*finals, **keys):
    games = [{"rules": final["rules"], "position": final, "moves": []} for final in finals]
    return {"rules": finals[0]["rules"], "games": games, **keys}


def play_on(match, seed, moves=10**6):
    rng = random.Random(seed)
    for _ in range(moves):
        if match.outcome:
            break
        match.play(rng.choice(match.legal_moves()))
    return match


@pytest.mark.parametrize(
    "finals, points, outcome",
    [
        pytest.param([stones(0, [1, 2, 3], [5, 7])], (5, 2), (0, "points"), id="five to the winner"),
        pytest.param([stones(None, [1, 3], [5, 7])], (2, 2), (None, "level"), id="a drawn round"),
        pytest.param(
            [stones(0, [1, 2, 3], [5, 7]), stones(0, [1, 2, 3], [9])], (6, 7), (1, "points"), id="seats swap"
        ),
        pytest.param(
            [stones(0, [1, 2, 3], [5]), stones(0, [1, 2, 3], [9])], (6, 6), (None, "level"), id="equal points"
        ),
        pytest.param(
            [stones(1, [], [1, 2, 3]), stones(1, [5, 6, 8, 9], [1, 2, 3]), stones(0, [1, 2, 3], [5, 7])],
            (10, 11),
            (1, "points"),
            id="points beat rounds won",
        ),
        pytest.param([taken("R1"), held(3, 0)], (2, 0), (0, "wins"), id="two wins"),
        pytest.param([held(3, 0), taken("")], (0, 2), (1, "wins"), id="two wins for the other"),
        pytest.param([taken("R1"), taken("R1 R2")], (1, 1), (1, "deck"), id="more cards left"),
        pytest.param([held(2, 0), held(1, 0)], (1, 1), (0, "wall"), id="more intact tiles"),
        pytest.param([held(2, 2), held(1, 0)], (1, 1), (1, "wall"), id="cauldrons are added"),
    ],
)
def test_scoring(finals, points, outcome):
    match = Match.from_record(record_of(*finals, rounds=len(finals)))
    assert (match.points, match.outcome) == (points, outcome)
    assert match.legal_moves() == []
    with pytest.raises(st_env.IllegalMove, match="match is over"):
        match.play("pass")


@pytest.mark.parametrize("level", [[taken("R1"), taken("G2")], [held(2, 1), held(1, 0)]])
def test_a_level_st2_match_starts_again(level):
    match = Match.from_record(record_of(*level))
    assert (match.outcome, match.replays, match.round) == (None, 1, 1)
    assert (match.points, match.tie_break, match.seat(0)) == ((0, 0), (0, 0), 0)
    decided = Match.from_record(record_of(*level, taken("R1 R2"), taken("R1")))
    assert (decided.outcome, decided.points, decided.tie_break) == ((0, "deck"), (1, 1), (2, 1))


def test_a_match_that_is_always_level_ends_in_a_draw():
    match = play_on(Match(ALWAYS_LEVEL, 0), 0)
    assert (match.outcome, match.replays, len(match.games)) == ((None, "level"), 20, 42)
    assert Match.from_record(match.record()).outcome == match.outcome
    assert render.standing(match) == "The match is drawn after 20 replays, 1 to 1 on wins."


def test_participants_change_seats_and_get_new_deals():
    match, rng = Match("st1", 0, rounds=3), random.Random(0)
    assert match.game.position() == Game("st1", 0).position()
    for number, opener in enumerate((0, 1, 0), 1):
        game = match.game
        assert (match.round, match.player, match.seat(opener)) == (number, opener, 0)
        assert match.view(opener) == game.view(0)
        while not game.outcome:
            game.play(rng.choice(game.legal_moves()))
    assert match.outcome
    assert len({tuple(game.record()["deck"]) for game in match.games}) == 3


@pytest.mark.parametrize("preset", st_env.PRESETS)
@pytest.mark.parametrize("seed", [None, 5])
def test_copies_and_records_play_on_alike(preset, seed):
    match = play_on(Match(preset, seed), 1, moves=30)
    before = match.record()
    twins = [match.copy(), copy.copy(match), copy.deepcopy(match), pickle.loads(pickle.dumps(match))]
    twins.append(Match.from_record(json.loads(json.dumps(before))))
    ends = [play_on(twin, 2).record() for twin in twins]
    assert match.record() == before
    assert ends == [play_on(match, 2).record()] * len(twins)


@pytest.mark.parametrize("preset", ["st1", "st2"])
def test_arrays_of_matches_score_like_single_ones(preset):
    matches = [play_on(Match(preset, seed), seed) for seed in range(12)]
    finals = np.stack([np.concatenate([game._states for game in match.games[-2:]]) for match in matches])
    rules = matches[0].rules
    winners = [-1 if match.outcome.winner is None else match.outcome.winner for match in matches]
    assert scoring.match_winner(rules, finals).tolist() == winners
    assert {0, 1} <= set(winners)
    assert scoring.match_scores(rules, finals)[0].tolist() == [list(match.points) for match in matches]


def test_the_sample_record_opens_and_deals_on():
    record = json.loads(SAMPLE.read_text())
    match = Match.from_record(record)
    assert (match.round, match.points, match.outcome) == (2, (0, 1), None)
    assert match.record() == record
    assert (
        Match.from_record({**record, "games": record["games"][:1]}).game.record()["deck"]
        == (record["games"][1]["deck"])
    )


@pytest.mark.parametrize(
    "record, message",
    [
        ([], "expected a table"),
        ({"format": 2, "new": 1}, "format 2 is unknown"),
        ({"rules": "st1", "games": []}, "games"),
        (record_of(taken(""), rounds=3), "always two games"),
        (record_of(taken(""), seed=-1), "seed"),
        (record_of(position("st1"), position("st1")), "game 2: game 1 is unfinished"),
        (record_of(taken(""), held(0, 0), taken("")), "game 3: the match is already over"),
        (record_of(taken(""), position("st1")), "game 2: its rules are st1"),
        (
            {"rules": "st1", "games": [{**Game("st1", 0).record(), "moves": ["pass"]}]},
            "game 1: move 1: cannot play pass",
        ),
    ],
)
def test_a_faulty_record_is_refused(record, message):
    with pytest.raises(st_env.SchottenError, match=message):
        Match.from_record(record)


@pytest.mark.parametrize("rounds", [0, 101, 1.5, True, "2"])
def test_rounds_are_checked(rounds):
    with pytest.raises(st_env.SchottenError, match="rounds must be a whole number from 1 to 100"):
        Match("st1", rounds=rounds)


def test_the_standing_in_words():
    half = Match.from_record(record_of(held(2, 1)))
    assert render.standing(half, 1) == "Game 2 of 2. Wins: you 1, your opponent 0, tie-break 6 to 0."
    assert render.standing(half).endswith("Participant 1 is the Attacker.")
    whole = Match.from_record(record_of(taken("R1"), taken("R1 R2")))
    assert [render.standing(whole, viewer) for viewer in (0, 1, None)] == [
        f"{who} the match, 2 to 1 on cards left in the deck."
        for who in ("Your opponent wins", "You win", "Participant 1 wins")
    ]
