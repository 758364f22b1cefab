"""Information-set Monte Carlo tree search: one tree, and a new deal for each simulation."""

import math
from typing import Annotated

import numba
import numpy as np

from st_env._core.bits import mix
from st_env._core.copying import copy_state
from st_env._core.hidden import determinise
from st_env._core.jit import inner, kernel, record
from st_env._core.layout import NONE, OVER, STATE, Array, Rules, State
from st_env._core.turn import apply

from .arrays import MAX_MOVES, Floats, Integers
from .greedy import greedy_rate

_FORCED = 100  # Simulations for a forced move: they only serve the win estimate.

# A node stands for the move that leads to it. `wins` are those of the player who made that move, and
# `offers` counts the simulations in which it was legal.
_LINKS = ("action", "player", "child", "sibling", "visits", "offers")
NODE = record([*((name, np.int32) for name in _LINKS), ("wins", np.float32)])
type Nodes = Annotated[Array, numba.from_dtype(NODE)[::1]]


@inner
def _play_out(r: Rules, s: State, noise: int, actions: Integers, scores: Floats) -> None:
    while s.phase != OVER:
        greedy_rate(r, s, noise, actions, scores)
        best = 0
        for n in range(1, s.moves):
            best = n if scores[n] > scores[best] else best
        apply(r, s, actions[best])


@inner
def _descend(
    s: State,
    nodes: Nodes,
    node: int,
    spare: int,
    node_of: Integers,
    actions: Integers,
    scores: Floats,
    exploration: float,
    bias: float,
    widening: float,
) -> int:
    """The child to follow, given the greedy scores: a known one by its upper bound, or `spare` as a new one.

    Moves enter the tree in the greedy order, more of them as the node is visited more. node_of is NONE
    for every action, before and after.
    """
    child = nodes[node].child + 0
    while child != NONE:
        if nodes[child].player == s.player:
            node_of[nodes[child].action] = child
        child = nodes[child].sibling
    fresh, chosen, tried, most, best_tried = NONE, NONE, 0, -1e9, -1e9
    for n in range(s.moves):
        child = node_of[actions[n]]
        if child == NONE:
            fresh = n if fresh == NONE or scores[n] > scores[fresh] else fresh
            continue
        edge = nodes[child]
        edge.offers += 1
        tried, best_tried = tried + 1, max(best_tried, scores[n])
        doubt = exploration * math.sqrt(math.log(edge.offers)) + bias * min(max(scores[n], -2), 6)
        bound = edge.wins / edge.visits + doubt / math.sqrt(edge.visits)
        if bound > most:
            chosen, most = child, bound
    child = nodes[node].child + 0
    while child != NONE:
        node_of[nodes[child].action] = NONE
        child = nodes[child].sibling
    if fresh == NONE or (scores[fresh] < best_tried and tried >= widening * math.sqrt(nodes[node].visits)):
        return chosen
    edge = nodes[spare]
    edge.action, edge.player, edge.child = actions[fresh], s.player, NONE
    edge.sibling, nodes[node].child = nodes[node].child, spare
    edge.visits, edge.offers, edge.wins = 0, 1, 0
    return spare


@inner
def _report(nodes: Nodes, moves: Integers, visits: Floats) -> float:
    """Write the visits of each of the root's moves. Returns the share of wins of the most visited."""
    for n in range(len(moves)):
        visits[n] = 0
    best = child = nodes[0].child + 0
    while child != NONE:
        for n in range(len(moves)):
            if nodes[child].action == moves[n]:
                # The share of wins adds less than one visit, so it only breaks ties.
                visits[n] = nodes[child].visits + 0.5 * nodes[child].wins / nodes[child].visits
        best = child if nodes[child].visits > nodes[best].visits else best
        child = nodes[child].sibling
    return nodes[best].wins / nodes[best].visits


@kernel
def search_trees(
    rules: Array,
    views: Array,
    noise: Array,
    simulations: int,
    settings: tuple[float, float, float],
    moves: Array,
    visits: Array,
    wins: Array,
    abandoned: Array,
) -> None:
    """Search each of B views with N legal moves in all.

    settings: exploration, the weight of the greedy bias, and widening.
    moves: int64 [N], the actions.  visits: float32 [N] and wins: float32 [B] are overwritten.
    """
    exploration, bias, widening = settings
    r, games = rules[0], np.empty(1, STATE)
    nodes, path = np.empty(simulations + 1, NODE), np.empty(simulations + 1, np.int64)
    node_of = np.full(r.num_actions, NONE, np.int64)
    actions, scores = np.empty(MAX_MOVES, np.int64), np.empty(MAX_MOVES, np.float32)
    at = 0
    for i in range(len(views)):
        game, spare = games[0], 1
        nodes[0].child, nodes[0].visits = NONE, 0
        for _ in range(simulations if views[i].moves > 1 else min(simulations, _FORCED)):
            if abandoned[0]:
                return
            copy_state(game, views[i])
            node = depth = 0
            while game.phase != OVER and node != spare:
                greedy_rate(r, game, noise[i], actions, scores)
                node = _descend(
                    game, nodes, node, spare, node_of, actions, scores, exploration, bias, widening
                )
                if depth == 0:
                    # The nth visit of every first move gets the same deal, so they are compared fairly.
                    determinise(r, game, mix(noise[i] ^ nodes[node].visits))
                apply(r, game, nodes[node].action)
                path[depth] = node
                depth += 1
            spare += node == spare
            _play_out(r, game, noise[i], actions, scores)
            nodes[0].visits += 1
            for step in range(depth):
                edge = nodes[path[step]]
                edge.visits += 1
                edge.wins += 0.5 if game.winner == NONE else 1.0 if game.winner == edge.player else 0.0
        end = at + views[i].moves
        wins[i] = _report(nodes, moves[at:end], visits[at:end])
        at = end
