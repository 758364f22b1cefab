"""Names for players and lanes, and the words for an ending, as one viewer would hear them."""

from dataclasses import dataclass

from .._core import layout as L
from .._core import loops
from .._games import Game, Match, Outcome
from .._rules import Rules
from .._support import whole_number

_ROLES = ("Attacker", "Defender")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


@dataclass(frozen=True)
class Voice:
    """Speaks to `viewer`, or to an onlooker if that is None."""

    rules: Rules
    viewer: int | None

    @property
    def lane(self) -> str:
        return "tile" if self.rules.game == "st2" else "stone"

    def label(self, p: int) -> str:
        name = _ROLES[p] if self.rules.game == "st2" else f"Player {p}"
        return f"{name} (you)" if p == self.viewer else name

    def subject(self, p: int) -> str:
        if p == self.viewer:
            return "You"
        if self.rules.game == "st2":
            return f"The {_ROLES[p]}"
        return f"Player {p}" if self.viewer is None else "Your opponent"

    def does(self, p: int, verb: str) -> str:
        """The start of a sentence: "You pass", "The Defender passes"."""
        suffix = "" if p == self.viewer else "es" if verb.endswith(("s", "ch")) else "s"
        return f"{self.subject(p)} {verb}{suffix}"


def best_formation(game: Game, lane: int, p: int) -> str | None:
    """A side's best completion with unseen cards, such as "run totalling 12"; None if they are too few."""
    if (strength := loops.best_strength(game._record, game._states, lane, p)) == L.NONE:
        return None
    state, (kind, total) = game._states[0], divmod(strength, L.KIND)
    total = L.KIND - 1 - total if state["face"][lane] == L.LOW else total
    total += int(state["capacity"][lane]) * game.rules.min_value
    return f"{L.KIND_NAMES[kind]} {'of' if kind == L.SUM else 'totalling'} {total}"


def ending(voice: Voice, outcome: Outcome) -> str:
    rules = voice.rules
    stones = "as many stones each" if outcome.winner is None else "more stones"
    cause = {
        "adjacent": counted(rules.adjacent_to_win, "adjacent stone"),
        "stones": counted(rules.stones_to_win, "stone"),
        "majority": f"{stones}, with all of them awarded",
        "stalled": f"{stones} after {L.PASSES_TO_END} passes in a row",
        "breach": "a damaged tile is breached",
        "damage": counted(rules.damaged_to_win, "damaged tile"),
        "held": "the wall has held",
        "blocked": "every side of the defence is complete",
    }[outcome.reason]
    return f"{'The game is drawn' if outcome.winner is None else voice.does(outcome.winner, 'win')}: {cause}."


def standing(match: Match, viewer: int | None = None) -> str:
    """How a match stands or ended, in a line. `viewer` is a participant, whose figures come first."""
    first = 0 if viewer is None else whole_number(viewer, "a viewer", 0, 1)
    names = (
        (match.players or ("participant 0", "participant 1")) if viewer is None else ("you", "your opponent")
    )
    leading = names if viewer is None and match.players else tuple(name.capitalize() for name in names)
    unit = "points" if match.rules.game == "st1" else "wins"
    outcome = match.outcome

    def score(pair: tuple[int, int], p: int) -> str:
        return f"{pair[p]} to {pair[1 - p]}"

    if outcome is None:
        replay = f", replay {match.replays}" if match.replays else ""
        spare = f", tie-break {score(match.tie_break, first)}" if any(match.tie_break) else ""
        leader = "the Attacker" if match.rules.game == "st2" else "Player 0"
        has = " has" if viewer is None else ""
        seats = f" {leading[match.seat(0)]} is {leader}." if viewer is None else ""
        return (
            f"Game {match.round} of {match.rounds}{replay}. {unit.capitalize()}: "
            f"{names[0]}{has} {match.points[first]}, "
            f"{names[1]}{has} {match.points[1 - first]}{spare}.{seats}"
        )
    if outcome.winner is None:
        replays = f" after {counted(match.replays, 'replay')}" if match.replays else ""
        return f"The match is drawn{replays}, {score(match.points, first)} on {unit}."
    ground = {"deck": "cards left in the deck", "wall": "intact tiles plus cauldrons"}.get(outcome.reason)
    winner = f"{leading[outcome.winner ^ first]} win{'' if outcome.winner == viewer else 's'}"
    figures = score(match.tie_break if ground else match.points, outcome.winner)
    return f"{winner} the match, {figures} on {ground or unit}."
