"""Collecting: the network plays whole games, and each of its decisions is kept.

Every game is played to its end, so nothing is bootstrapped across games or carried between updates. A playing
step is one upload of the encoded views, which stay on the device, and one download of the network's output.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from st_agents import Agent
from st_agents._kernels import best_rows, sample_rows, softmax_rows
from st_agents._networks import ENCODINGS, HAVE_HISTORIES, Encoded
from st_agents._networks._layers import NetworkOutput
from st_agents._networks._torch import DeviceBatch, Network
from st_env import Rules, Views
from st_env._core import layout as L
from st_env._games import join, records_of, take

from .._arena import Arena
from .hardware import ONE_CORE, Hardware
from .sampling import CommonRandomNumbers, Forking, draw_alternatives


class Inputs(NamedTuple):
    """What the network saw at B decisions with N legal moves."""

    batch: DeviceBatch
    moves: np.ndarray  # [B]: how many are trained on. That is fewer than are legal if some are pruned.
    grid_rows: np.ndarray  # [B]
    unpruned: np.ndarray | None  # Their rows among the N, if there is pruning.
    states: np.ndarray  # [B, entries] as `Batch.state` gives them, for a critic. Else no entries.


class Branches(NamedTuple):
    """The other moves that paired rollouts are to try at B decisions, K in all."""

    alternatives: np.ndarray  # [B, fork_moves], counted among each view's own moves; -1 for none.
    is_early: np.ndarray  # [B]: whether the deck holds more cards than `fork_deck`.
    clocks: np.ndarray  # [B]: those of the `CommonRandomNumbers`.
    actions: np.ndarray  # [K]
    games: np.ndarray  # STATE [K], before the move.


class Decisions(NamedTuple):
    """The learner's decisions at one step, in the games numbered `games`."""

    games: np.ndarray
    players: np.ndarray
    values: np.ndarray  # For the player who decided.
    forecasts: np.ndarray | None  # Likewise, [B, L], if the network makes them.
    damaged: np.ndarray  # Sets of tiles.
    chosen: np.ndarray  # Counted among each view's own moves, without those that are pruned.
    probabilities: np.ndarray  # Of the chosen moves, likewise.
    inputs: Inputs
    branches: Branches | None


class Rollout(NamedTuple):
    rules: Rules
    steps: list[Decisions]  # Those of each game are in the order played.
    rewards: np.ndarray  # float32 [games, 2], by player.
    finals: np.ndarray  # STATE [games]
    faults: int = 0  # Games that the opponent forfeited.
    numbers: CommonRandomNumbers | None = None  # For paired rollouts.

    @property
    def decisions(self) -> int:
        return sum(len(step.games) for step in self.steps)


class _Actor:
    """Samples the network's moves, and notes each decision."""

    def __init__(
        self,
        network: Network,
        rng: np.random.Generator,
        threads: int,
        prune: float,
        numbers: CommonRandomNumbers | None,
        forking: Forking | None,
    ) -> None:
        self._network, self._player, self._device = network, network.player(), network.device
        self._rng, self._threads, self._prune, self._numbers = rng, threads, prune, numbers
        self._forking, self._has_critic = forking, network.has_critic
        self.steps: list[Decisions] = []

    def _start(self, views: Views) -> tuple[Encoded, DeviceBatch, Callable[[], NetworkOutput]]:
        """Encode the views and set the network to work. The function gives its output, and may wait."""
        encoding = ENCODINGS[self._network.encoding]
        encoded, batch = DeviceBatch.encode(encoding, views, self._device, self._threads)
        if self._player is not self._network:  # On a CPU it is quicker without torch.
            return encoded, batch, lambda: self._player.infer(encoded)
        download = self._network.start_inference(batch)
        return encoded, batch, lambda: NetworkOutput(*download.wait())

    def _sample(self, encoded: Encoded, probabilities: np.ndarray) -> np.ndarray:
        played = np.empty(len(encoded.counts), np.int64)
        sample_rows(encoded.counts, probabilities, self._rng.random(len(played)), played)
        return played

    def _sample_with_branches(
        self, views: Views, encoded: Encoded, output: NetworkOutput, games: np.ndarray, records: np.ndarray
    ) -> tuple[np.ndarray, Branches]:
        """Most points are lost late in a game whose result is still in doubt, so most branches are there."""
        assert self._numbers and self._forking
        rules, forking, owners, starts = views.rules, self._forking, encoded.owners, encoded.starts
        clocks = self._numbers.advance(games, views.turn_owner)
        noise = self._numbers.gumbel(clocks, owners, encoded.actions)
        played = best_rows(encoded.counts, output.logits + noise)

        lateness = 1 - views.deck_size / (len(rules.cards) - len(rules.tactics))
        doubt = np.minimum(1, 1.5 * (1 - output.values**2))
        is_early = views.deck_size > (np.inf if forking.deck is None else forking.deck)
        chances = np.where(is_early, 0, np.minimum(1, forking.chance * lateness) * doubt)
        branching = self._rng.random(len(views)) < chances
        alternatives = np.full((len(views), forking.moves), -1)
        alternatives[branching] = draw_alternatives(
            self._rng,
            encoded.counts[branching],
            output.logits[branching[owners]],
            (played - starts)[branching],
            forking,
        )
        rows, places = np.nonzero(alternatives >= 0)
        actions = encoded.actions[starts[rows] + alternatives[rows, places]]
        return played, Branches(alternatives, is_early, clocks, actions, take(records, rows))

    def start_step(self, arena: Arena, rows: np.ndarray, first_game: int) -> Callable[[], np.ndarray]:
        """Begin to decide in these rows of the arena. The function finishes, and gives the actions."""
        views, games = arena.batch.views(rows), first_game + arena.live[rows]
        encoded, batch, wait = self._start(views)

        def finish() -> np.ndarray:
            output, moves, unpruned, branches = wait(), encoded.counts.copy(), None, None
            probabilities = softmax_rows(moves, output.logits)
            if self._numbers:
                records = records_of(arena.batch)
                played, branches = self._sample_with_branches(views, encoded, output, games, records)
            else:
                played = self._sample(encoded, probabilities)
            actions = encoded.actions[played]
            if self._prune:
                # Most legal moves are so unlikely that they add to the cost of a gradient and not to its
                # value. The policy that is trained is the one among the others.
                likely = probabilities >= self._prune
                likely[played] = True
                unpruned, moves = np.flatnonzero(likely), np.add.reduceat(likely, encoded.starts, dtype=int)
                played = np.searchsorted(unpruned, played)
                probabilities = softmax_rows(moves, output.logits[unpruned])
            states = arena.batch[rows].state() if self._has_critic else np.empty((len(rows), 0), np.int8)
            decisions = Decisions(
                games=games,
                players=views.player.astype(np.int64),
                values=output.values,
                forecasts=output.lanes,
                damaged=records_of(views)["damaged"].copy(),
                chosen=played - (np.cumsum(moves) - moves),
                probabilities=probabilities[played],
                inputs=Inputs(batch, moves, encoded.grid_rows_by_view(), unpruned, states),
                branches=branches,
            )
            self.steps.append(decisions)
            return actions

        return finish


def _play_out(arena: Arena, first_game: int, actor: _Actor, opponent: Agent | None) -> Iterator[None]:
    """It pauses at each step while the device is at work, so that another arena can be encoded meanwhile."""
    while len(arena):
        is_own = arena.sides == 0 if opponent else np.ones(len(arena), np.bool_)
        finish = actor.start_step(arena, np.flatnonzero(is_own), first_game) if is_own.any() else None
        yield
        actions = np.empty(len(arena), np.int64)
        if opponent:
            actions[~is_own] = arena.ask(opponent, np.flatnonzero(~is_own))
        if finish:
            actions[is_own] = finish()
        arena.step(actions)


def collect(
    rules: Rules,
    network: Network,
    rng: np.random.Generator,
    seats: np.ndarray,
    opponent: Agent | None = None,
    *,
    prune: float = 0,
    forking: Forking | None = None,
    hardware: Hardware = ONE_CORE,
) -> Rollout:
    """Play a game for each entry of `seats`: in that seat against an opponent, and else on both sides.

    `forking` is for self-play without pruning. It draws alternatives to some moves, and keeps their games.
    """
    deals, seeds = rng.bit_generator.random_raw((2, len(seats))).view(np.int64)
    seeds = seeds[0] // 2 + np.arange(len(seats))
    numbers = CommonRandomNumbers(rng, len(seats)) if forking else None
    actor = _Actor(network, rng, hardware.threads, prune, numbers, forking)
    history = network.encoding in HAVE_HISTORIES or bool(opponent and opponent.needs_history)

    parts = np.array_split(np.arange(len(seats)), min(hardware.arenas, len(seats)))
    arenas = [Arena(rules, deals[part], seeds[part], history, seats[part]) for part in parts]
    playing = [_play_out(arena, part[0], actor, opponent) for arena, part in zip(arenas, parts, strict=True)]
    for _ in itertools.zip_longest(*playing):
        pass

    scores = np.concatenate([arena.games.player0_scores for arena in arenas])
    rewards = np.outer(2 * scores - 1, [1, -1]).astype(np.float32)
    faults = sum(int((arena.games.forfeited != L.NONE).sum()) for arena in arenas)
    return Rollout(rules, actor.steps, rewards, join(each.games.states for each in arenas), faults, numbers)
