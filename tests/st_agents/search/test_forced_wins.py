"""The solver of forced wins, against an enumeration of every deal and every line."""

import numpy as np
import pytest

import st_env
from enumeration import after, every_deal, wins
from st_agents._kernels import UNSOLVED
from st_agents._search import forced_wins

GAMES = 14
ST1 = {"preset": "st1", "colours": 3, "max_value": 5, "lanes": 3, "stones_to_win": 2, "adjacent_to_win": 2}
ST2 = {"preset": "st2", "colours": 3, "max_value": 4, "damaged_to_win": 2, "cauldrons": 1}
ST2 |= {"wall": ["2 any/2 low", "2 high/2 same"]}


def solved(game, turns, positions=10**8):
    moves = game.legal_moves()
    actions = np.array([game.rules.action(move) for move in moves])
    return dict(
        zip(
            moves,
            forced_wins(st_env.Batch.from_games([game]).views(), actions, turns, positions),
            strict=True,
        )
    )


@pytest.mark.parametrize(
    "options",
    [
        ST1 | {"hand_size": 2},
        ST1 | {"hand_size": 1, "claims": "manual", "claim_timing": "turn_start"},
        ST2 | {"hand_size": 2},
        ST2 | {"hand_size": 1, "blocked_defender": "discard"},
        ST2 | {"hand_size": 2, "wall": ["3 any/2 low", "2 high/2 same", "4 any/4 any"]},
        ST2 | {"hand_size": 2, "max_retreats": 2, "claims": "manual"},
    ],
    ids=range(6),
)
def test_the_solver_agrees_with_enumeration(options):
    rng, found = np.random.default_rng(0), set()
    for seed in range(GAMES):
        game, cards_left = st_env.Game(options, seed), 1 + seed % 3
        while not game.outcome and len(game.position()["deck"]) > cards_left:
            game.play(str(rng.choice(game.legal_moves())))
        if game.outcome:
            continue
        deals, turns = list(every_deal(game.view(game.player))), 1 + seed // 2 % 3
        for move, result in solved(game, turns).items():
            assert result == wins(after(deals, move), game.player, turns - 1, True), (seed, move)
            found.add((turns > 1, result))
    assert {(True, 0), (True, 1)} <= found


def test_a_proof_that_runs_out_of_positions_says_so():
    game = st_env.Game("st2", 0)
    assert set(solved(game, 3, positions=10).values()) == {UNSOLVED}
    assert set(solved(game, 1).values()) == {0}


def test_tactic_cards_are_refused():
    with pytest.raises(st_env.SchottenError, match="without tactic cards"):
        solved(st_env.Game("st1-tactics", 0), 1)
