"""Playing many games between two agents, in this process."""

from collections.abc import Callable, Sequence

import numpy as np

from st_agents import Agent, AgentError
from st_env import Game, Rules
from st_env._core import layout as L
from st_env._games import GAME_BITS, Logs, Running, deal, put, take
from st_env._support import generators

# Streams of `generators`: deals made for one purpose never come up in another, whatever the seeds.
TRAINING, MONITORING, EVALUATION = 10, 11, 12

# Called after each step with the numbers of the games that moved, their records before it, the
# actions, and their records after it.
Watcher = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]


class Games:
    """Finished games: their last states (STATE [n]), and all that is needed to replay them."""

    def __init__(self, rules: Rules, deals: np.ndarray) -> None:
        self.rules, self.deals = rules, deals
        self.states = np.zeros(len(deals), L.STATE)
        self._actions: list[np.ndarray] = []  # int16 [n] for each step, NONE once a game is over.

    @property
    def player0_scores(self) -> np.ndarray:
        """float64 [n]: 1, 0, or half for a draw."""
        winners = self.states["winner"]
        return np.where(winners == L.NONE, 0.5, winners == 0)

    def game(self, index: int) -> Game:
        game = Game._from_generator(self.rules, self.deals[index])
        for actions in self._actions:
            if actions[index] != L.NONE:
                game._step(int(actions[index]))
        return game


def play(
    rules: Rules,
    seats: Sequence[Agent],
    deals: np.ndarray,
    seeds: np.ndarray,
    watcher: Watcher | None = None,
    swapped: np.ndarray | None = None,
    first_game: int | None = None,
) -> Games:
    """Play each deal to its end, with seats[p] as player p, or the other way round where `swapped` is 1.

    deals: int64 [n], generator states. seeds: int64 [n], for the agents' own chance; unrelated to the deals.
    Games are numbered from `first_game`, or else from a number that the seeds pick among 2 ** 52.
    A user's bot that fails raises `AgentError` with the record of its game.
    """
    games = Games(rules, deals)
    states, first = deal(rules, deals), int(seeds[0]) % (1 << GAME_BITS) if first_game is None else first_game
    logs = Logs(rules, states) if any(agent._recalls for agent in seats) else None
    running = Running(rules, states, first + np.arange(len(deals)), seeds, logs)
    while len(live := running.live):
        states, actions = running.states, np.empty(len(live), np.int64)
        players = states["player"] if swapped is None else states["player"] ^ swapped[live]
        if seats[0] is seats[1]:
            players = np.zeros(len(live), np.int8)
        for p, agent in enumerate(seats):
            rows = np.flatnonzero(players == p)
            if len(rows):
                try:
                    actions[rows] = agent.act(running.views(rows))
                except AgentError as error:
                    if error.index is not None or len(rows) == 1:
                        error.record = games.game(live[rows[error.index or 0]]).record()
                    raise
        games._actions.append(np.full(len(deals), L.NONE, np.int16))
        games._actions[-1][live] = actions
        before = take(states) if watcher else states
        _, done = running.step(actions)
        if watcher:
            watcher(live, before, actions, states)
        if done.any():
            put(games.states, live[done], take(states, done))
            running.drop(done)
    return games


def scores_by_seat(
    rules: Rules, agent: Agent, opponent: Agent, pairs: int, seed: int, *stream: int
) -> np.ndarray:
    """float64 [2, pairs]: the agent's score on each deal as player 0 and as player 1."""
    deals, seeds = generators(seed, pairs, *stream, 0), generators(seed, 2 * pairs, *stream, 1)
    first = play(rules, (agent, opponent), deals, seeds[0::2].copy()).player0_scores
    second = play(rules, (opponent, agent), deals, seeds[1::2].copy()).player0_scores
    return np.stack([first, 1 - second])
