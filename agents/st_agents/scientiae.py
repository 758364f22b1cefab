"""Two players for Scientiae. They choose from an observation alone, so they see no hidden card."""

import numpy as np

from st_env import SchottenError
from st_env._scientiae import DISCOVERY, SCIENTIST, TOOL, Card, Layout, Play, Rules, begin
from st_env._support import generators

__all__ = ["GreedyPlayer", "RandomPlayer"]


class RandomPlayer:
    """Takes each legal action as often as any other. `rules` is the environment's."""

    def __init__(self, rules: Rules, seed: int = 0) -> None:
        if not isinstance(rules, Rules):
            raise SchottenError("a Scientiae player needs the `rules` of a scientiae_v0 environment")
        self._rules, self._layout = rules, Layout(rules)
        self._rng = np.random.default_rng(generators(seed, 1, 1).view(np.uint64))

    def act(self, observation: dict[str, np.ndarray]) -> int:
        """An action for the observation of the agent to move."""
        legal = np.flatnonzero(observation["action_mask"]).tolist()
        if not legal:
            raise SchottenError("the action_mask is empty: this agent is not to move")
        best = self._best(observation["observation"], legal) if len(legal) > 1 else legal
        return best[self._rng.integers(len(best))]

    def _best(self, observation: np.ndarray, legal: list[int]) -> list[int]:
        return legal


class GreedyPlayer(RandomPlayer):
    """Builds the play that scores most now, and aims a power where it gains most on the others.

    It never ends a turn while it can play a card, even for nothing, since that draws new ones.
    """

    def _best(self, observation: np.ndarray, legal: list[int]) -> list[int]:
        rules, parts = self._rules, self._layout.split(observation)
        hand = [rules.cards[number] for number in np.flatnonzero(parts["hand"])]
        plays = self._layout.plays(parts)
        targets = {rules._targeting[play.scientist.number]: play for play in plays}

        def worth(action: int) -> tuple[int, bool]:
            """Points, and then whether the card joins the open play."""
            if action in targets:
                return _gain(plays, targets[action], hand), False
            if action == rules._end:
                return -1, False
            card = rules.cards[action]
            if card.kind == SCIENTIST:
                return _at_best(begin(0, card), hand), False
            return _at_best(plays[-1].adding(card), hand), True

        values = {action: worth(action) for action in legal}
        return [action for action in legal if values[action] == max(values.values())]


def _at_best(play: Play, hand: list[Card]) -> int:
    """The most that a play can score once it is finished from the hand."""
    if play.discovery:
        return play.points
    wanted = DISCOVERY if play.tool else TOOL
    return max((_at_best(play.adding(card), hand) for card in hand if card.kind == wanted), default=0)


def _gain(plays: list[Play], target: Play, hand: list[Card]) -> int:
    """What the newest scientist's power wins for its owner, or takes from an opponent."""
    power = plays[-1].scientist.power
    assert power is not None
    spare = hand if target is plays[-1] else []
    change = _at_best(target.under(power), spare) - _at_best(target, spare)
    return change if target.player == 0 else -change
