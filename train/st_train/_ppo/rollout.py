"""Playing whole games with the network, and what each of its decisions turned out to be worth.

Every game is played to its end, so nothing is bootstrapped across games or carried between updates.
"""

from typing import Any, NamedTuple

import numpy as np

from st_agents import Agent
from st_agents._kernels import sample_rows, softmax_rows
from st_agents.networks import ENCODINGS, Encoded, NetworkEvaluator
from st_agents.networks._torch import Network
from st_env import Rules, Views
from st_env._core import layout as L
from st_env._games import GAME_BITS, breached_tiles

from .._arena import play


class Decisions(NamedTuple):
    """The learner's decisions at one step, in the games numbered `games`."""

    batch: Encoded  # Without the moves that were pruned.
    games: np.ndarray
    players: np.ndarray
    chosen: np.ndarray  # Counted among each view's own moves.
    probabilities: np.ndarray  # Of the chosen moves.
    values: np.ndarray  # For the player who decided.
    forecasts: np.ndarray | None = None  # Likewise, [B, L], if the network makes them.
    damaged: Any = 0  # [B]: sets of tiles.


class Rollout(NamedTuple):
    steps: list[Decisions]
    rewards: np.ndarray  # float32 [games, 2], by player.
    finals: np.ndarray  # STATE [games]
    faults: int = 0  # Games that the opponent forfeited.


class _Explorer(Agent):
    """Samples its moves and notes each decision. Its games are numbered from `first_game`."""

    def __init__(
        self, rules: Rules, network: Network, rng: np.random.Generator, first_game: int, prune: float
    ) -> None:
        super().__init__("the learner", rules)
        self._network, self._rng, self._first_game, self._prune = network.player(), rng, first_game, prune
        self._recalls = NetworkEvaluator(network).recalls
        self.steps: list[Decisions] = []

    def _act(self, views: Views) -> np.ndarray:
        batch = ENCODINGS[self._network.encoding](views)
        logits, values, forecasts, _ = self._network.infer(batch)
        probabilities, rows = softmax_rows(batch.counts, logits), np.empty(len(views), np.int64)
        sample_rows(batch.counts, probabilities, self._rng.random(len(views)), rows)
        if self._prune:
            # Most legal moves are so unlikely that they add to the cost of a gradient and not to its value.
            # The policy that is trained is the one among the others.
            likely = probabilities >= self._prune
            likely[rows] = True
            kept = np.flatnonzero(likely)
            batch, rows = batch.with_moves(kept), np.searchsorted(kept, rows)
            probabilities = softmax_rows(batch.counts, logits[kept])
        games, players = views.game - self._first_game, views.player.astype(np.int64)
        chosen, damaged = rows - batch.starts, views._records["damaged"].copy()
        self.steps.append(
            Decisions(batch, games, players, chosen, probabilities[rows], values, forecasts, damaged)
        )
        return batch.actions[rows]


def collect(
    rules: Rules,
    network: Network,
    rng: np.random.Generator,
    opponent: Agent | None,
    seats: np.ndarray,
    prune: float = 0,
) -> Rollout:
    """Play a game for each entry of `seats`: in that seat against an opponent, and else on both sides."""
    deals, seeds = rng.bit_generator.random_raw((2, len(seats))).view(np.int64)
    first_seed = int(seeds[0]) // 2
    first_game = first_seed % (1 << GAME_BITS)
    explorer = _Explorer(rules, network, rng, first_game, prune)
    games = play(
        rules,
        (explorer, opponent or explorer),
        deals,
        first_seed + np.arange(len(seats)),
        swapped=seats,
        first_game=first_game,
    )
    rewards = np.outer(2 * games.player0_scores - 1, [1, -1])
    return Rollout(
        explorer.steps,
        rewards.astype(np.float32),
        games.states,
        int((games.forfeited != L.NONE).sum()),
    )


def warm_up(rules: Rules, network: Network) -> None:
    """Compile or load the kernels, so that a budget in minutes goes to training."""
    collect(rules, network, np.random.default_rng(0), None, np.zeros(1, np.int64))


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


def lane_returns(rules: Rules, rollout: Rollout, decay: float) -> np.ndarray:
    """[decisions, L]: the same for who makes the next claim on each lane, with 0 for nobody.

    In ST2 a tile that the Attacker does not claim again counts for the Defender.
    """

    def members(sets: np.ndarray) -> np.ndarray:
        return (sets[..., None] >> np.arange(rules.lanes) & 1).astype(np.float32)

    finals = rollout.finals
    if rules.game == "st1":
        ending = members(finals["owned"][:, 0]) - members(finals["owned"][:, 1])
    else:
        ending = 2 * members(breached_tiles(rules, finals)) - 1
    ahead, damaged, returns = np.stack([ending, -ending], 1), np.stack([finals["damaged"]] * 2, 1), []
    for decisions in reversed(rollout.steps):
        own = decisions.games, decisions.players
        fallen = members(damaged[own] & ~decisions.damaged)
        returns.append(np.where(fallen, 1 - 2 * decisions.players[:, None].astype(np.float32), ahead[own]))
        damaged[own] = decisions.damaged
        forecasts = returns[-1] if decisions.forecasts is None else decisions.forecasts
        ahead[own] = decay * returns[-1] + (1 - decay) * forecasts
    return np.concatenate(returns[::-1])
