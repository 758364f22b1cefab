"""Information-set Monte Carlo tree search: one tree of the mover's, a fresh deal for each simulation."""

import math

import numpy as np

from st_env._core.bits import advance, below, mix
from st_env._core.copying import copy_state
from st_env._core.hidden import imagine
from st_env._core.jit import inner, kernel, record
from st_env._core.layout import NONE, OVER, STATE, Array, Rules, State
from st_env._core.legal import is_legal, random_action
from st_env._core.turn import apply

from .greedy import greedy_rate
from .work import MAX_MOVES, Floats, Integers

_FORCED = 100  # Simulations for a forced move: they only serve the win estimate.

# A node stands for the move that leads to it. `wins` are those of the player who made that move, and
# `offers` counts the simulations in which it was legal.
NODE = record(
    [(name, np.int32) for name in ("action", "player", "child", "sibling", "visits", "offers")]
    + [("wins", np.float32)]
)


@inner
def score_of(s: State, p: int) -> float:
    return 0.5 if s.winner == NONE else 1.0 if s.winner == p else 0.0


@inner
def _play_out(r: Rules, s: State, noise: int, blunders: int, actions: Integers, scores: Floats) -> None:
    """Finish the game greedily, with `blunders` random moves in a hundred."""
    while s.phase != OVER:
        noise = mix(noise)
        if below(noise, 100) < blunders:
            apply(r, s, random_action(s, mix(noise + 1)))
            continue
        greedy_rate(r, s, noise, actions, scores)
        best = 0
        for n in range(1, s.moves):
            best = n if scores[n] > scores[best] else best
        apply(r, s, actions[best])


@kernel
def search_trees(
    rules: Array,
    views: Array,
    noise: Array,
    simulations: int,
    settings: tuple[float, float, float, int],
    first_actions: Array,
    visits: Array,
    wins: Array,
) -> None:
    """Search each of B views with N legal moves in all.

    settings: exploration, the weight of the greedy bias, widening, and blunders in playouts.
    first_actions: int64 [N], the moves.  visits: float32 [N] and wins: float32 [B] are overwritten.
    """
    exploration, bias, widening, blunders = settings
    r, s = rules[0], np.empty(1, STATE)
    nodes, path = np.empty(simulations + 1, NODE), np.empty(simulations + 1, np.int64)
    node_of = np.full(r.num_actions, NONE, np.int64)
    actions, scores = np.empty(MAX_MOVES, np.int64), np.empty(MAX_MOVES, np.float32)
    at = 0
    for i in range(len(views)):
        game, rng, used = s[0], noise[i], 1
        nodes[0].child, nodes[0].visits = NONE, 0
        for _ in range(simulations if views[i].moves > 1 else min(simulations, _FORCED)):
            rng = advance(rng)
            copy_state(game, views[i])
            imagine(r, game, mix(rng))
            node = depth = 0
            grown = False
            while game.phase != OVER and not grown:
                nodes[node].visits += 0 if node else 1
                child, tried = nodes[node].child + 0, 0
                while child != NONE:
                    if nodes[child].player == game.player and is_legal(game, nodes[child].action):
                        node_of[nodes[child].action] = child
                        tried += 1
                    child = nodes[child].sibling
                greedy_rate(r, game, mix(rng + depth), actions, scores)
                fresh, chosen, most = NONE, NONE, -1e9
                for n in range(game.moves):
                    child, node_of[actions[n]] = node_of[actions[n]], NONE
                    if child == NONE:
                        fresh = n if fresh == NONE or scores[n] > scores[fresh] else fresh
                        continue
                    edge = nodes[child]
                    edge.offers += 1
                    bound = edge.wins / edge.visits + exploration * math.sqrt(
                        math.log(edge.offers) / edge.visits
                    )
                    bound += bias * min(max(scores[n], -2), 6) / math.sqrt(edge.visits)
                    if bound > most:
                        chosen, most = child, bound
                # Progressive widening: moves enter the tree in the greedy policy's order.
                if fresh != NONE and (chosen == NONE or tried < widening * math.sqrt(nodes[node].visits)):
                    chosen, used, grown = used, used + 1, True
                    edge = nodes[chosen]
                    edge.action, edge.player, edge.child = actions[fresh], game.player, NONE
                    edge.sibling, nodes[node].child = nodes[node].child, chosen
                    edge.visits, edge.offers, edge.wins = 0, 1, 0
                apply(r, game, nodes[chosen].action)
                node = path[depth] = chosen
                depth += 1
            _play_out(r, game, rng, blunders, actions, scores)
            for step in range(depth):
                nodes[path[step]].visits += 1
                nodes[path[step]].wins += score_of(game, nodes[path[step]].player)
        best = nodes[0].child + 0
        for n in range(at, at + views[i].moves):
            visits[n] = 0
            child = nodes[0].child + 0
            while child != NONE:
                if nodes[child].action == first_actions[n]:
                    # The share of wins is below one visit, so it only breaks ties.
                    visits[n] = nodes[child].visits + 0.5 * nodes[child].wins / nodes[child].visits
                    best = child if nodes[child].visits > nodes[best].visits else best
                child = nodes[child].sibling
        wins[i] = nodes[best].wins / nodes[best].visits
        at += views[i].moves
