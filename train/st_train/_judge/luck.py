"""The luck in a game's result: a control variate whose mean is zero, whoever plays and whoever judges.

Let a reference agent play on, on both sides, from any state. Its result there is the state's value. A game's
result is the value at its start, plus what each move gained over the reference's own move, plus what the
cards brought. That last part is the luck. This is the performance-difference identity (Kakade and Langford,
2002), used as backgammon programs and AIVAT (Burch and others, 2018) use it.

Every rollout goes to the end of its game, so no network's opinion can be exploited. From early in a game that
is slow and noisy. There the luck is also estimated draw by draw, as what a network thinks of the card that
came, less its mean over those that could have. The two estimates are blended.
"""

import math
from typing import NamedTuple

import numpy as np

from st_agents import Agent, Evaluator, rollout
from st_agents._networks import Policy
from st_env import Batch
from st_env._core import layout as L
from st_env._games import join, records_of, take

from .traces import Trace

# Any values of these leave the mean at zero. They were chosen on games between our networks.
_ENDING = 14  # Cards in the deck.
_DRAW_LUCK_SHARE = 0.9  # Of what the network sees in a draw, so much shows in the result.
_EVEN_BLEND = 30_000  # With so many moves of rollouts, the two early estimates are equally good.
_LEAST_BLEND = 0.2
_LEAST_ROLLOUTS, _MOST_ROLLOUTS = 8, 1024
_MOST_HANDS, _MOVES_FOR_A_HAND = 1024, 64  # That are tried for one move, and mostly rejected.
_STREAM = 40


class Judge(NamedTuple):
    reference: Agent
    valuer: Evaluator  # Of early draws.
    seat: int | None  # The one that the reference itself played, if any.
    moves: int  # About how many the reference may make in the rollouts of one game.


def _moves_left(trace: Trace, move: int) -> float:
    return float(trace.deck_sizes[move]) + 6


def _doubted(trace: Trace, judge: Judge, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The moves that the reference might not have made, and about how often it would not."""
    moves = np.flatnonzero((trace.movers[:-1] != judge.seat) & (trace.states["moves"][:-1] > 1))
    is_certain = isinstance(judge.reference, Policy)  # Any other may decide by chance.
    tries = moves.repeat(1 if is_certain else _LEAST_ROLLOUTS)
    differs = judge.reference.act(trace.batch(take(trace.states, tries), rng).views()) != trace.actions[tries]
    if is_certain:
        return moves[differs], np.ones(differs.sum())
    return moves, differs.reshape(-1, _LEAST_ROLLOUTS).mean(1)


def _for_player0(movers: np.ndarray, results: np.ndarray) -> np.ndarray:
    """From -1 to 1 for the movers, to -1/2 to 1/2 for player 0."""
    return results * (0.5 - movers)


def _value(reference: Agent, worlds: Batch) -> float:
    results = rollout(reference, worlds, reference.act(worlds.views()))
    return float(_for_player0(worlds.player, results).mean())


def _value_before(trace: Trace, move: int, judge: Judge, count: int, rng: np.random.Generator) -> float:
    state = trace.states[move]
    if state["phase"] == L.OVER:
        return 0 if state["winner"] == L.NONE else 0.5 - float(state["winner"])
    worlds = trace.copies(move, count)
    trace.shuffle_decks(move, worlds, rng)
    return _value(judge.reference, trace.batch(worlds, rng))


def _gains(
    trace: Trace, moves: np.ndarray, counts: np.ndarray, judge: Judge, rng: np.random.Generator
) -> np.ndarray:
    """For player 0, what each move gained over the reference's, both played out in `counts` worlds."""
    parts = []
    for move, count in zip(moves, counts, strict=True):
        can_ask = judge.seat is not None and trace.deck_sizes[move] <= _ENDING
        # The true hand's weight rests on the tries, so unlike the counts they must not depend on the game.
        tries = min(_MOST_HANDS, judge.moves // _MOVES_FOR_A_HAND + _LEAST_ROLLOUTS)
        hands = trace.other_hands(move, judge.reference if can_ask else None, tries, rng)
        parts.append(take(hands, np.resize(rng.permutation(len(hands)), count)))
        trace.shuffle_decks(move, parts[-1], rng)
    worlds, owners = trace.batch(join(parts), rng), np.arange(len(moves)).repeat(counts)
    played, own = trace.actions[moves][owners], judge.reference.act(worlds.views())
    rows = np.flatnonzero(played != own)
    results = rollout(judge.reference, worlds[np.tile(rows, 2)], np.concatenate([played[rows], own[rows]]))
    gains = _for_player0(worlds.player[rows], results[: len(rows)] - results[len(rows) :])
    return np.bincount(owners[rows], gains, len(moves)) / counts


def _draw_luck(trace: Trace, until: int, valuer: Evaluator, rng: np.random.Generator) -> float:
    if trace.rules.tactics:
        return 0
    rings = [ring for move in range(until) if len(ring := trace.other_draws(move, rng))]
    worlds = trace.batch(join(rings), rng)
    values = _for_player0(worlds.player, valuer.evaluate(worlds.views())[1])
    return sum(
        each[0] - each.mean() for each in np.split(values, np.cumsum([*map(len, rings)])[:-1]) if len(each)
    )


def luck_in(trace: Trace, judge: Judge, seed: int, start_seed: int) -> float:
    """How much player 0's score owes to the cards. The game may have been cut short by a forfeit.

    The value of the start depends on `start_seed` alone, so that its error cancels in a pair of games.
    """
    rng, end = np.random.default_rng([seed, _STREAM]), len(trace.actions)
    turn = int(np.argmax(np.append(trace.deck_sizes[:end] <= _ENDING, True)))  # Where the ending begins.
    blend = judge.moves / (judge.moves + _EVEN_BLEND)
    blend *= blend >= _LEAST_BLEND
    moves, doubts = _doubted(trace, judge, rng)
    if not blend:
        moves, doubts = moves[moves >= turn], doubts[moves >= turn]

    # Neyman's allocation: each estimate gets rollouts by its weight over the root of their cost.
    costs = np.array([*(2 * _moves_left(trace, move) for move in moves), _moves_left(trace, turn)])
    shares = np.append(np.where(moves < turn, blend, 1), 1 - blend) / np.sqrt(costs)
    counts = (
        (judge.moves * shares / (shares @ (costs * np.append(doubts, 1))))
        .clip(_LEAST_ROLLOUTS, _MOST_ROLLOUTS)
        .astype(np.int64)
    )
    gains = _gains(trace, moves, counts[:-1], judge, rng)
    at_turn = _value_before(trace, turn, judge, counts[-1], rng)
    luck = _value_before(trace, end, judge, counts[-1], rng) - at_turn - gains[moves >= turn].sum()

    last = turn + int(trace.states["phase"][turn] != L.OVER)
    luck += (1 - blend) * _DRAW_LUCK_SHARE * _draw_luck(trace, last, judge.valuer, rng)
    if blend:
        games = min(_MOST_ROLLOUTS, math.ceil(blend * judge.moves / 8 / _moves_left(trace, 0)))
        starts = Batch(trace.rules, games, start_seed, autoreset=False)
        worlds = trace.batch(records_of(starts), np.random.default_rng(start_seed))
        luck += blend * (at_turn - _value(judge.reference, worlds) - gains[moves < turn].sum())
    return float(luck)
