"""The rules in brief, worded for the options in force."""

from ..._rules import Rules, hand_sizes
from .._words import counted


def primer(rules: Rules) -> dict[str, str]:
    """A paragraph under each heading."""
    parts = _siege(rules) if rules.game == "st2" else _border(rules)
    parts = {"Goal": parts.pop("Goal"), "The table": _table(rules)} | parts
    if rules.tactics:
        decks = (
            "They are shuffled into the deck."
            if rules.shared_deck
            else "They have their own deck, and you choose a deck at each draw."
        )
        limit = " You may not play one while you have played more than your opponent." * rules.lead_limit
        parts["Tactic cards"] = f"Play one in place of a main card. {decks}{limit}"
    return parts


_FORMATIONS = (
    "From the strongest: colour run (one colour, values in a row), same value, one colour, run, "
    "anything else. Between equal kinds the higher total wins, and then the side completed first."
)


def _table(rules: Rules) -> str:
    first, second = hand_sizes(rules)
    hands = (
        f"Each player holds {first}"
        if first == second
        else f"Who moves first holds {first}, and the other {second}"
    )
    lane = "tile of the wall" if rules.game == "st2" else "stone"
    return (
        f"The deck has the values {rules.min_value} to {rules.max_value} in each of {rules.colours} colours. "
        f"{hands}. Each {lane} is a lane, with a side for each player's cards."
    )


def _passing(rules: Rules) -> str:
    end = "After four passes in a row"
    if rules.game == "st1":
        return f"If you cannot place a card, you pass and do not draw. {end}, more stones wins."
    defender = {"pass": "passes", "discard": "discards a card and draws", "wins": "wins"}[
        rules.blocked_defender
    ]
    attacker = "must retreat, or passes if he may not" if rules.retreat else "passes"
    without_room = f"A Defender with no room for a card {defender}. An Attacker with none {attacker}."
    return f"{without_room} {end}, the Defender wins."


def _claims(rules: Rules, who: str) -> str:
    if rules.award_at_once:
        return "A stone goes to the better side as soon as both are complete."
    proof = (
        ", or that the other side could not beat with any cards not yet face up, your own included"
        if rules.early_claims
        else ""
    )
    timing = " Claims come at the start of your turn." * (rules.claim_timing == "turn_start")
    how = "Claiming is a move." if rules.claims == "manual" else "The table makes each claim by itself."
    return f"{who} with a complete side that beats the complete other side{proof}.{timing} {how}"


def _border(rules: Rules) -> dict[str, str]:
    goal = (
        f"Win {counted(rules.stones_to_win, 'stone')}, or {rules.adjacent_to_win} next to each other."
        if rules.early_win
        else f"Hold more of the {counted(rules.lanes, 'stone')} at the end."
    )
    return {
        "Goal": goal,
        "A turn": "Play a card on your side of an open stone, then draw. Three cards complete a side.",
        "Passing": _passing(rules),
        "Formations": _FORMATIONS,
        "Claims": _claims(rules, "You claim a stone"),
    }


def _siege(rules: Rules) -> dict[str, str]:
    extras = []
    if rules.retreat:
        limit = "" if rules.max_retreats is None else f" ({counted(rules.max_retreats, 'time')} in a game)"
        extras.append(f"the Attacker may retreat from any tiles{limit}, which discards his cards there")
    if rules.cauldrons:
        extras.append(
            f"the Defender may pour one of {counted(rules.cauldrons, 'cauldron')} on a tile, "
            "which discards the Attacker's oldest card there"
        )
    before = f" Before that, {'; '.join(extras)}." if extras else ""
    cancel = f" The {rules.min_value} and the {rules.max_value} of a colour discard each other across a tile."
    return {
        "Goal": f"The Attacker wins by damaging {counted(rules.damaged_to_win, 'tile')}, or by claiming a "
        "damaged tile again. Once the deck is empty he has one last turn; then the Defender wins.",
        "A turn": f"Play a card on your side of a tile, then draw.{before}{cancel * rules.zero_eleven}",
        "Passing": _passing(rules),
        "Formations": _FORMATIONS,
        "Tiles": "A tile shows how many cards a side takes and what counts. Any: every formation. "
        "High or low: the total alone. Same, colour or run: that formation, and otherwise the total. "
        + "On a colour or run face, a colour run beats both. " * rules.colour_runs_lead
        + "Each tile has a second face, which takes over once the tile is damaged.",
        "Claims": _claims(rules, "Only the Attacker claims, and does so")
        + " A claim discards both sides and turns the tile to its damaged face.",
    }
