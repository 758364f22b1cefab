"""Playing whole games with the network, and what each of its decisions turned out to be worth.

Every game is played to its end, so nothing is bootstrapped across games or carried between updates.
"""

from typing import NamedTuple

import numpy as np

from st_agents import Agent
from st_agents._agent import softmax_rows
from st_agents._encoding import Encoded, Encoder
from st_agents._kernels import choice
from st_agents._network import Network
from st_env import Rules
from st_env._position import take, views_of

from .._arena import deal, step


class Decisions(NamedTuple):
    """The learner's decisions at one step, in the games numbered `games`."""

    batch: Encoded
    games: np.ndarray
    players: np.ndarray
    chosen: np.ndarray  # Counted among each view's own moves.
    probabilities: np.ndarray  # Of the chosen moves.
    values: np.ndarray  # For the player who decided.


class Rollout(NamedTuple):
    steps: list[Decisions]
    rewards: np.ndarray  # float32 [games, 2], by player.
    lanes: np.ndarray  # float32 [games, L]: 1 where player 0 took the lane, -1 where player 1 did.


def _lanes_taken(rules: Rules, states: np.ndarray) -> np.ndarray:
    """In ST2 a tile counts for the Attacker if he damaged it, and else for the Defender."""
    taken = states["owned"] if rules.game == "st1" else np.stack([states["damaged"], ~states["damaged"]], 1)
    members = taken[:, :, None] >> np.arange(rules.lanes) & 1
    return members[:, 0] - members[:, 1]


def collect(
    rules: Rules,
    network: Network,
    games: int,
    rng: np.random.Generator,
    opponent: Agent | None,
    seats: np.ndarray,
) -> Rollout:
    """Without an opponent the network plays both sides; with one, it has seat seats[g] of game g."""
    encode = Encoder(rules)
    deals, seeds = rng.bit_generator.random_raw((2, games)).view(np.int64)
    states, live = deal(rules, deals), np.arange(games)
    rollout = Rollout([], np.zeros((games, 2), np.float32), np.zeros((games, rules.lanes), np.float32))
    while len(live):
        players = states["player"].astype(np.int64)
        learning = np.ones(len(live), bool) if opponent is None else players == seats[live]
        mine, theirs = np.flatnonzero(learning), np.flatnonzero(~learning)
        actions = np.empty(len(live), np.int64)
        if len(mine):
            batch = encode(views_of(rules, states, mine))
            logits, values = network.infer(batch)
            probabilities, rows = softmax_rows(batch.counts, logits), np.empty(len(mine), np.int64)
            choice.sample_rows(batch.counts, probabilities, rng.random(len(mine)), rows)
            actions[mine] = batch.actions[rows]
            rollout.steps.append(
                Decisions(batch, live[mine], players[mine], rows - batch.starts, probabilities[rows], values)
            )
        if opponent is not None and len(theirs):
            actions[theirs] = opponent._act(views_of(rules, states, theirs), seeds[live[theirs]])
        rewards, done = step(rules, states, actions, redeal=False)
        if done.any():
            rollout.rewards[live[done]] = rewards[done]
            rollout.lanes[live[done]] = _lanes_taken(rules, take(states, done))
            live, states = live[~done], take(states, ~done)
    return rollout


def warm_up(rules: Rules, network: Network) -> None:
    """Compile or load the kernels, so that a budget in minutes goes to training."""
    collect(rules, network, 1, np.random.default_rng(0), None, np.zeros(1))


def lambda_returns(rollout: Rollout, decay: float) -> np.ndarray:
    """The return of every decision, in the order played, for the player who made it.

    It follows that player's own later decisions, however many moves the other makes in between,
    and his last decision gets the game's result.
    """
    ahead = rollout.rewards.copy()
    returns = []
    for decisions in reversed(rollout.steps):
        returns.append(ahead[decisions.games, decisions.players])
        ahead[decisions.games, decisions.players] = decay * returns[-1] + (1 - decay) * decisions.values
    return np.concatenate([*reversed(returns), np.empty(0, np.float32)])
