"""The rules in brief, worded for the options in force."""

from st_env import Rules
from st_env._options import SPY_VALUE
from st_env._words import counted


def primer(rules: Rules) -> dict[str, str]:
    """A paragraph under each heading."""
    parts = _siege(rules) if rules.game == "st2" else _border(rules)
    if rules.tactics:
        decks = (
            "They are shuffled into the deck."
            if rules.shared_deck
            else "They have their own deck, and you choose a deck at each draw."
        )
        limit = " You may not play one while you have played more than your opponent." * rules.lead_limit
        parts["Tactic cards"] = f"Play one in place of a main card. {decks}{limit}"
    return parts


def tactic_cards(rules: Rules) -> dict[str, str]:
    """What each tactic card in use does."""
    siege = rules.game == "st2"
    lane, any_lane = ("tile", "a tile") if siege else ("stone", "an open stone")
    joker = "Stands for any colour and value." + " One joker a game for each player." * (not siege)
    guess = " (A house rule, guessed from the card's name.)"
    effects = {
        "joker1": joker,
        "joker2": joker,
        "spy": f"Stands for a {SPY_VALUE[rules.game]} of any colour.",
        "shield": "Stands for a 1, 2 or 3 of any colour.",
        "fog": "On its stone only the total counts.",
        "mud": "Its stone takes four cards a side.",
        "recruit": "Draw three cards, then put two from your hand under their decks.",
        "scout": "See your opponent's hand.",
        "redeploy": f"Move one of your cards from {any_lane} to another"
        + (", or discard it." if rules.redeploy_discards else "."),
        "desert": "Take an opposing card from an awarded stone into your hand."
        if rules.desert_awarded
        else f"Discard an opposing card from {any_lane}.",
        "betray": "Move any opposing card to your side of an open stone."
        if rules.betray_any
        else f"Move an opposing main card from {any_lane} to your side of any {lane} with room.",
        "explode": "Discard both sides of a tile." + guess,
        "support": "Put a main card from the discard pile on your side of a tile." + guess,
        "exchange": "Swap two of your cards on different tiles." + guess,
    }
    return {name: effects[name] for name in rules.tactics}


_FORMATIONS = (
    "From the strongest: colour run (one colour, values in a row), same value, one colour, run, "
    "anything else. Between equal kinds the higher total wins, and then the side completed first."
)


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
        "Formations": _FORMATIONS,
        "Claims": _claims(rules, "You claim a stone"),
    }


def _siege(rules: Rules) -> dict[str, str]:
    extras = []
    if rules.retreat:
        extras.append("the Attacker may retreat from any tiles, which discards his cards there")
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
        "Formations": _FORMATIONS,
        "Tiles": "A tile shows how many cards a side takes and what counts. Any: every formation. "
        "High or low: the total alone. Same, colour or run: that formation, and otherwise the total.",
        "Claims": _claims(rules, "Only the Attacker claims, and does so")
        + " A claim discards both sides and turns the tile to its damaged face.",
    }
