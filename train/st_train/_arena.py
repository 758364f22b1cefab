"""Playing many games between two agents, in this process."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from st_agents import Agent, AgentError
from st_agents._bots import Weaker
from st_agents._code import LoadError
from st_env import Batch, Game, Rules
from st_env._core import layout as L
from st_env._games import GAME_BITS, put, records_of, take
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
        self.forfeited = np.full(len(deals), L.NONE, np.int8)  # By which of the two agents.
        self.thought = np.zeros((2, 2))  # The seconds that each agent took, and its moves.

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


class Arena:
    """Games under way between two sides. Side p is player p, or the other way round where `swapped` is 1.

    deals: int64 [n], generator states. seeds: int64 [n], for the agents' own chance; unrelated to the deals.
    Games are numbered from `first_game`, or else from a number that the seeds pick among 2 ** 52.
    `batch` holds those that go on, `live` their places among the deals, and `games` those that are over.
    """

    def __init__(
        self,
        rules: Rules,
        deals: np.ndarray,
        seeds: np.ndarray,
        history: bool,
        swapped: np.ndarray | None = None,
        first_game: int | None = None,
    ) -> None:
        self.games, self.live, self._swapped = Games(rules, deals), np.arange(len(deals)), swapped
        first = int(seeds[0]) % (1 << GAME_BITS) if first_game is None else first_game
        self.batch = Batch.from_deals(rules, deals, agent_seeds=seeds, first_game=first, history=history)

    def __len__(self) -> int:
        return len(self.live)

    @property
    def sides(self) -> np.ndarray:
        """For each live game, the side to move."""
        return self.batch.player if self._swapped is None else self.batch.player ^ self._swapped[self.live]

    def ask(self, agent: Agent, rows: np.ndarray) -> np.ndarray:
        """The agent's action in these rows of the batch, or NONE where it forfeits.

        A user's bot that fails and may not forfeit raises `AgentError`, with the record of its game.
        """
        actions, left = np.full(len(rows), L.NONE, np.int64), np.arange(len(rows))
        while len(left):
            try:
                actions[left] = agent.act(self.batch.views(rows[left]))
                break
            except AgentError as error:
                if isinstance(error, LoadError):
                    raise
                if not agent._forfeits:
                    if error.index is not None or len(rows) == 1:
                        error.record = self.games.game(self.live[rows[error.index or 0]]).record()
                    raise
                if error.index is None:  # A fault of the whole batch.
                    break
                given = 0 if isinstance(agent, Weaker) else len(error._answers)
                actions[left[:given]] = error._answers[:given]
                left = np.delete(left, error.index)[given:]
        return actions

    def _end(self, rows: np.ndarray, finals: np.ndarray) -> None:
        put(self.games.states, self.live[rows], finals)
        self.batch, self.live = self.batch[~rows], self.live[~rows]

    def step(self, actions: np.ndarray, watcher: Watcher | None = None) -> None:
        """Make an action in each live game. Where it is NONE, the side to move loses."""
        if (lost := actions == L.NONE).any():
            finals = records_of(self.batch[lost])
            finals["winner"], self.games.forfeited[self.live[lost]] = 1 - finals["player"], self.sides[lost]
            self._end(lost, finals)
            actions = actions[~lost]
        self.games._actions.append(np.full(len(self.games.deals), L.NONE, np.int16))
        self.games._actions[-1][self.live] = actions
        before = take(records_of(self.batch)) if watcher else None
        _, done = self.batch.step(actions)
        if watcher and before is not None:
            watcher(self.live, before, actions, records_of(self.batch))
        if done.any():
            self._end(done, take(records_of(self.batch), done))


def play(
    rules: Rules,
    seats: Sequence[Agent],
    deals: np.ndarray,
    seeds: np.ndarray,
    watcher: Watcher | None = None,
    first_game: int | None = None,
) -> Games:
    """Play each deal to its end, with seats[p] as player p. The other arguments are as for `Arena`."""
    arena = Arena(rules, deals, seeds, any(agent.needs_history for agent in seats), first_game=first_game)
    while len(arena):
        actions = np.empty(len(arena), np.int64)
        sides = np.zeros(len(arena), np.int8) if seats[0] is seats[1] else arena.sides
        for side, agent in enumerate(seats):
            if len(rows := np.flatnonzero(sides == side)):
                started = time.perf_counter()
                actions[rows] = arena.ask(agent, rows)
                arena.games.thought[side] += time.perf_counter() - started, len(rows)
        arena.step(actions, watcher)
    return arena.games


def scores_by_seat(
    rules: Rules, agent: Agent, opponent: Agent, pairs: int, seed: int, *stream: int
) -> np.ndarray:
    """float64 [2, pairs]: the agent's score on each deal as player 0 and as player 1."""
    deals, seeds = generators(seed, pairs, *stream, 0), generators(seed, 2 * pairs, *stream, 1)
    first = play(rules, (agent, opponent), deals, seeds[0::2].copy()).player0_scores
    second = play(rules, (opponent, agent), deals, seeds[1::2].copy()).player0_scores
    return np.stack([first, 1 - second])
