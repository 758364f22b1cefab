"""Solve a tiny game with OpenSpiel, and hold our learner and `schotten exploit` against the solution.

    python tools/exact_check.py configs/tiny-st2.toml --steps 1000000

It trains PPO by self-play, and has OpenSpiel compute the game's value and the exact best responses to
that network, to the odds bot and to the random bot. All figures are rewards, from -1 to 1.
Exploitability is the mean, over the two seats, of what a best response earns.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator

import numpy as np
import pyspiel
import torch

import st_agents
import st_env
import st_train
from st_agents._kernels.choice import blank_scores, list_actions, move_counts
from st_env import openspiel
from st_env._core.layout import STATE
from st_env._support.seeds import generators
from st_train.cli._common import assignments

MAX_HISTORIES = 5_000_000
TIE_BREAKS = 32  # Seeds over which a bot's chance choices are averaged.

Table = dict[str, list[tuple[int, float]]]  # For each information state, its actions' probabilities.


class Tree:
    """Our OpenSpiel game, walked once and loaded again as an `efg_game`.

    OpenSpiel's solvers visit every history many times. On the copy they do so without calling Python.
    """

    def __init__(self, rules: st_env.Rules) -> None:
        self.rules, self.histories = rules, 0
        self._numbers: list[dict[str, int]] = [{}, {}]  # By player, of each information state.
        self._view_of: dict[str, int] = {}  # By the copy's name for an information state.
        self._views: dict[bytes, int] = {}
        lines = self._lines(openspiel.load(rules).new_initial_state())
        self.game = pyspiel.load_efg_game("\n".join(['EFG 2 R "" { "0" "1" } ""', *lines, ""]))
        self.views = np.frombuffer(bytearray(b"".join(self._views)), STATE)
        self.information_states = len(self._view_of)
        self._responders: list[pyspiel.TabularBestResponse] = []

    def _lines(self, state: openspiel.SpielState) -> Iterator[str]:
        """The subtree in Gambit's format. The copy numbers actions as it first meets their names."""
        self.histories += 1
        if self.histories > MAX_HISTORIES:
            raise st_env.SchottenError(f"{self.rules} has more than {MAX_HISTORIES:,} histories")
        player = state.current_player()
        if state.is_terminal():
            first, second = state.returns()
            yield f't "" {int(first) + 2} "" {{ {first} {second} }}'
            return
        if player == pyspiel.PlayerId.CHANCE:
            actions, chances = zip(*state.chance_outcomes(), strict=True)
            listed = " ".join(f'"{i}" {chance!r}' for i, chance in enumerate(chances))
            yield f'c "" {self.histories} "" {{ {listed} }} 0'
        else:
            actions = state.legal_actions()
            listed = " ".join(f'"{i}"' for i in range(len(actions)))
            yield f'p "" {player + 1} {self._number(state, player)} "" {{ {listed} }} 0'
        for action in actions[:-1]:
            yield from self._lines(state.child(action))
        state.apply_action(actions[-1])  # Cloning is the dearest part of the walk.
        yield from self._lines(state)

    def _number(self, state: openspiel.SpielState, player: int) -> int:
        known, text = self._numbers[player], state.information_state_string(player)
        if text not in known:
            known[text] = len(known) + 1
            dealer, node, _ = state._point
            view = dealer.view(node, player).tobytes()
            self._view_of[f"{player}-{player}-{known[text]}-"] = self._views.setdefault(
                view, len(self._views)
            )
        return known[text]

    def _table(self, actions: np.ndarray, weights: np.ndarray) -> Table:
        """From the legal actions of one view after another, and a weight for each."""
        counts = move_counts(self.views)
        order = np.lexsort((actions, np.repeat(np.arange(len(counts)), counts)))
        rows = np.split(weights[order].astype(np.float64), np.cumsum(counts)[:-1])
        policies = [list(enumerate((row / row.sum()).tolist())) for row in rows]
        return {name: policies[view] for name, view in self._view_of.items()}

    def _seeded(self, seed: int) -> st_env.Views:
        return st_env.Views(
            self.rules, self.views, np.arange(len(self.views)), generators(seed, len(self.views))
        )

    def as_played(self, agent: st_agents.Agent, seeds: int = 1) -> Table:
        """How often the agent makes each move."""
        counts, actions = move_counts(self.views), blank_scores(self.views).actions
        list_actions(self.views, actions)
        chosen = (agent.act(self._seeded(seed)) for seed in range(seeds))
        return self._table(actions, np.sum([actions == np.repeat(each, counts) for each in chosen], axis=0))

    def as_analysed(self, agent: st_agents.Agent) -> Table:
        """The probabilities of `Agent.analyse`."""
        views = self._seeded(0)
        rows, actions = np.nonzero(views.mask)
        ranked = [agent.analyse(views.view(row)).moves for row in range(len(views))]
        chances = [ranked[row][self.rules.move(action)] for row, action in zip(rows, actions, strict=True)]
        return self._table(actions, np.array(chances))

    def best_responses(self, policy: Table | pyspiel.Policy) -> list[float]:
        """What a best response to the policy earns as player 0 and as player 1."""
        if not self._responders:
            self._responders = [pyspiel.TabularBestResponse(self.game, seat, policy) for seat in range(2)]
        for responder in self._responders:
            responder.set_policy(policy)
        return [responder.value_from_state(self.game.new_initial_state()) for responder in self._responders]

    def value(self, iterations: int) -> tuple[float, float]:
        """Bounds on player 0's value: what policies from CFR+ secure against best responses."""
        solver = pyspiel.CFRPlusSolver(self.game)
        for _ in range(iterations):
            solver.evaluate_and_update_policy()
        first, second = np.min(
            [self.best_responses(policy) for policy in (solver.average_policy(), solver.current_policy())],
            axis=0,
        )
        return -second, first


def show(name: str, seats: list[float], margins: list[float] | None = None) -> None:
    figures = [f"{each:+.3f}" for each in (*seats, sum(seats) / 2)]
    if margins:
        # The seats share their deals, so the margin of their mean is taken at its widest.
        widths = (*margins, sum(margins) / 2)
        figures = [f"{figure} ±{width:.3f}" for figure, width in zip(figures, widths, strict=True)]
    print(f"{name:28}" + "".join(f"{figure:16}" for figure in figures).rstrip(), flush=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rules")
    parser.add_argument("--steps", type=int, default=1_000_000, help="Of self-play.")
    parser.add_argument("--exploit-steps", type=int, default=100_000, help="For each exploiter.")
    parser.add_argument("--games", type=int, default=100_000, help="For each estimate.")
    parser.add_argument("--iterations", type=int, default=30, help="Of CFR+.")
    parser.add_argument(
        "--with", dest="settings", action="append", default=[], help="KEY=VALUE, a setting of the self-play."
    )
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args(arguments)
    torch.set_num_threads(1)

    rules, settings = st_env.rules(given.rules), assignments(given.settings, "--with")
    tree = Tree(rules)
    print(f"{given.rules}: {tree.histories:,} histories, {tree.information_states:,} information states")
    low, high = tree.value(given.iterations)
    print(
        f"value for player 0: from {math.floor(low * 1e4) / 1e4:+.4f} to {math.ceil(high * 1e4) / 1e4:+.4f}"
    )
    print(f"{'best response to':28}{'as player 0':16}{'as player 1':16}exploitability", flush=True)

    def estimate(spelling: str) -> None:
        learner = {"steps": given.exploit_steps, "settings": {"network": "odds"}}
        found = st_train.exploit(spelling, rules, given.games, given.seed, search=0, workers=1, **learner)
        margins = [high - low for low, high in found.interval_by_seat]  # A reward is twice a score, less 1.
        show("  by schotten exploit", [2 * score - 1 for score in found.score_by_seat], margins)

    show("random", tree.best_responses(tree.as_analysed(st_agents.load("random", rules))))
    estimate("random")
    show("odds", tree.best_responses(tree.as_played(st_agents.load("odds", rules), TIE_BREAKS)))
    estimate("odds")
    with tempfile.TemporaryDirectory() as run:
        st_train.train(
            settings, out=run, rules=rules, steps=given.steps, seed=given.seed, workers=1, monitor_games=0
        )
        network = st_agents.load(run, rules)
        show("PPO, its probabilities", tree.best_responses(tree.as_analysed(network)))
        show("PPO, its best move", tree.best_responses(tree.as_played(network)))
        estimate(run)


if __name__ == "__main__":
    main()
