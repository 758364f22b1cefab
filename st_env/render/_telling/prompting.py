"""A decision as plain text, for a language model."""

from typing import Any

from ..._games import Game, read_view
from ..._rules import COLOUR_LETTERS, Rules, tactic_cards
from ...errors import PositionError
from .._scene import Lane, Scene, read_scene
from .._words import Voice, counted
from .rules_in_brief import primer

_MOVES = {
    "retreat": "'retreat 3' retreats from tile 3, and you then decide again",
    "oil": "'oil 3' pours a cauldron on tile 3, and you then decide again",
    "claim": "'claim 3' claims {lane} 3",
    "end": "'end' makes no further claim",
    "pass": "'pass' plays no card",
    "discard": "'discard' throws that card away",
    "draw": "'draw' chooses a deck",
    "pick": "'pick' chooses a card for the tactic card in play",
    "to": "'to' chooses where the picked card goes",
}


def _cards(rules: Rules) -> str:
    letters = ", ".join(COLOUR_LETTERS[: rules.colours])
    return (
        f"There is one card of each colour ({letters}) and value ({rules.min_value} to {rules.max_value}), "
        f"written as its letter and its value. There are {counted(rules.lanes, Voice(rules, None).lane)} in "
        "a row, each with a side for each player."
    )


def _lane(scene: Scene, lane: Lane, noun: str) -> str:
    yours, theirs = (" ".join(cards) or "empty" for cards in lane.sides)
    if lane.owner is not None:
        return (
            f"{noun} {lane.number}, won by {('you', 'them')[lane.owner]}. Yours: {yours}. Theirs: {theirs}."
        )
    facts = [f"{lane.capacity} cards a side", *([lane.face] if scene.siege else []), *lane.modes]
    facts += ["damaged"] if lane.damaged else [f"once damaged: {lane.next_face}"] * bool(lane.next_face)
    first = "" if lane.first is None else f" {('Yours', 'Theirs')[lane.first]} was completed first."
    return f"{noun} {lane.number} ({', '.join(facts)}). Yours: {yours}. Theirs: {theirs}.{first}"


def prompt(view: dict[str, Any]) -> str:
    """The rules in force, the position and the legal moves, for the view of the player to move.

    It ends by asking for one of those moves, on a last line of its own.
    """
    rules, states, viewer = read_view(view)
    game = Game._from_states(rules, states)
    if game.outcome or viewer != game.player:
        raise PositionError("view: a prompt is for the player to move, in a game that is not over")
    scene, voice, legal = read_scene(view), Voice(rules, None), game.legal_moves()
    verbs = {move.split()[0] for move in legal}
    meanings = [words for verb, words in _MOVES.items() if verb in verbs]
    if example := next((move for move in legal if "@" in move), None):
        meanings.insert(0, "'{}' plays {} on {{lane}} {}".format(example, *example.split("@")))
    title = "Schotten Totten 2" if scene.siege else "Schotten Totten"
    lines = [
        f"You are playing the card game {title} as {'the ' * scene.siege}{voice.label(viewer)}.",
        "",
        "RULES",
        f"Cards: {_cards(rules)}",
        *(f"{heading}: {words}" for heading, words in primer(rules).items()),
        *(f"- {name}: {words}" for name, words in tactic_cards(rules).items()),
        "",
        "POSITION",
        "Sides are listed oldest card first. ?? is a hidden card, and T? a hidden tactic card."
        if rules.tactics
        else "Sides are listed oldest card first, and ?? is a hidden card.",
        *(_lane(scene, lane, voice.lane.capitalize()) for lane in scene.lanes),
        *(
            f"{name}: {holdings}. Hand: {' '.join(hand) or 'empty'}."
            for name, holdings, hand in zip(scene.names, scene.holdings, scene.hands, strict=True)
        ),
        f"Table: {', '.join(scene.facts)}.",
        *([] if scene.discard is None else [f"Discard: {' '.join(scene.discard) or 'empty'}"]),
        *scene.notes,
        scene.status,
        "",
        "LEGAL MOVES",
        *([f"{'; '.join(meanings).format(lane=voice.lane)}."] if meanings else []),
        ", ".join(legal),
        "",
        "End your answer with one of these moves, spelled as above, on a line of its own.",
    ]
    return "\n".join(lines)
