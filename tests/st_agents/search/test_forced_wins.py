"""The solver of forced wins, against an enumeration of every deal and every line."""

import itertools

import numpy as np
import pytest

import st_env
from st_agents._kernels import UNSOLVED
from st_agents._search import forced_wins

GAMES = 14
ST1 = {"preset": "st1", "colours": 3, "max_value": 5, "lanes": 3, "stones_to_win": 2, "adjacent_to_win": 2}
ST2 = {"preset": "st2", "colours": 3, "max_value": 4, "damaged_to_win": 2, "cauldrons": 1}
ST2 |= {"wall": ["2 any/2 low", "2 high/2 same"]}


def every_deal(view):
    """A game for each other hand and each order of the deck."""
    position = {key: each for key, each in view.items() if key != "viewer"}
    other, game = 1 - view["viewer"], st_env.Game.from_view(view, 0).position()
    unseen = game["hands"][other] + game["deck"]
    for deck in itertools.permutations(unseen, len(view["deck"])):
        hands = list(view["hands"])
        hands[other] = [card for card in unseen if card not in deck]
        yield st_env.Game.from_position(position | {"hands": hands, "deck": list(deck)})


def after(games, move):
    copies = [game.copy() for game in games if move in game.legal_moves()]
    for game in copies:
        game.play(move)
    return copies


def wins(games, me, turns, was_mine):
    """Whether he wins in all these games, which share their moves, with `turns` still to begin."""
    if games[0].player == me and not was_mine and (turns := turns - 1) < 0:
        return False
    if games[0].outcome:
        return games[0].outcome.winner == me
    if games[0].player != me:
        moves = {move for game in games for move in game.legal_moves()}
        return all(wins(after(games, move), me, turns, False) for move in sorted(moves))
    by_hand = {}
    for game in games:
        by_hand.setdefault(int(game._states["hand"][0, me, 0]), []).append(game)
    return all(
        any(wins(after(alike, move), me, turns, True) for move in alike[0].legal_moves())
        for alike in by_hand.values()
    )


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
