"""Words for why a move is illegal. The core has already decided that it is."""

from typing import Any

from .._core import layout as L
from .._rules import TACTICS, Rules, codebook, unpack
from .states import legal_actions

_SHOWN = 8
_ASKED = {
    L.PLAYING: ((L.PLACE, L.ACT, L.RETREAT, L.OIL, L.PASS, L.DISCARD, L.CLAIM), "it is time to play a card"),
    L.CLAIMING: ((L.CLAIM, L.END), "you have played; claim a lane or end the turn"),
    L.DRAWING: ((L.DRAW,), "you must choose a deck to draw from"),
    L.RECRUITING: ((L.DRAW,), "you must choose a deck for the Recruiter's draw"),
    L.PUTTING_BACK: ((L.PICK,), "you must pick a card from your hand"),
    L.PICKING: ((L.PICK,), "you must pick a card"),
    L.TARGETING: ((L.PICK, L.TO), "you must finish the effect of your tactic card"),
}


def refusal(rules: Rules, state: Any, action: int) -> str:
    book = codebook(rules)
    if state["phase"] == L.OVER:
        return f"cannot play {book.texts[action]}: the game is over"
    legal = [book.texts[each] for each in legal_actions(state)]
    choices = ", ".join(legal[:_SHOWN]) + (f" and {len(legal) - _SHOWN} more" if len(legal) > _SHOWN else "")
    return f"cannot play {book.texts[action]}: {_cause(rules, state, action)}. Legal moves: {choices}"


def unplayable(rules: Rules, state: Any) -> dict[str, str]:
    """While a card is to be played: those of the mover's hand that cannot be, each with the cause."""
    if state["phase"] != L.PLAYING:
        return {}
    book, p = codebook(rules), int(state["player"])
    usable, causes = {book.moves[action].card for action in legal_actions(state)}, {}
    is_full = state["complete"][p] | state["owned"][0] | state["owned"][1] == (1 << rules.lanes) - 1
    for card in sorted(set(unpack(state["hand"][p])) - usable):
        action = int(book.record[0]["card_action"][card])
        if book.record[0]["kind"][card] == L.TROOP and is_full:
            causes[book.names[card]] = "none of your sides has room"
        else:
            causes[book.names[card]] = _cause(rules, state, action).removesuffix(" there")
    return causes


def _cause(rules: Rules, s: Any, action: int) -> str:
    names = codebook(rules).names
    _, verb, card, lane = codebook(rules).moves[action]
    p = int(s["player"])
    verbs, asked = _ASKED[int(s["phase"])]
    if verb not in verbs:
        return asked
    from_hand = verb in (L.PLACE, L.ACT, L.DISCARD) or s["phase"] == L.PUTTING_BACK
    if from_hand and card not in unpack(s["hand"][p]):
        return f"{names[card]} is not in your hand"
    if verb in (L.PLACE, L.ACT) and card >= L.FIRST_TACTIC:
        if rules.lead_limit and s["tactics_played"][p] > s["tactics_played"][1 - p]:
            return "you have already played more tactic cards than your opponent"
        if card in (L.JOKER1, L.JOKER2) and rules.game == "st1" and s["jokers_played"][p]:
            return "you have already played a joker"
        if TACTICS[names[card]].kind == L.ACTION:
            return f"{names[card]} has no legal target" + ("" if verb == L.ACT else " there")
    if verb in (L.PLACE, L.TO, L.CLAIM) and (s["owned"][0] | s["owned"][1]) >> lane & 1:
        return f"lane {lane + 1} is already claimed"
    if verb in (L.PLACE, L.TO) and s["complete"][p] >> lane & 1:
        return f"your side of lane {lane + 1} already holds {s['capacity'][lane]} cards"
    if verb in (L.PICK, L.TO):
        return f"{names[int(s['effect'])]} does not allow that choice"
    if verb == L.CLAIM:
        return _claim_cause(rules, s, lane)
    if verb in (L.RETREAT, L.OIL):
        return _siege_cause(rules, s, verb, lane)
    if verb == L.DISCARD:
        return "only a Defender without room may discard"
    if s["complete"][p] == (1 << rules.lanes) - 1:
        return "without room you must retreat" if p == L.ATTACKER else "without room you must discard"
    return "you can place a card, so you may not pass"


def _claim_cause(rules: Rules, s: Any, lane: int) -> str:
    p = s["player"]
    if rules.game == "st2" and p == L.DEFENDER:
        return "only the Attacker claims"
    if rules.game == "st1" and rules.claim_timing == "after_play" and s["phase"] == L.PLAYING:
        return "claims come after your play"
    if not s["complete"][p] >> lane & 1:
        return f"your side of lane {lane + 1} is not complete"
    if s["complete"][1 - p] >> lane & 1:
        return "the other side wins that lane"
    return (
        "unseen cards could still beat your side" if rules.early_claims else "the other side is not complete"
    )


def _siege_cause(rules: Rules, s: Any, verb: int, lane: int) -> str:
    if verb == L.RETREAT and not (s["player"] == L.ATTACKER and rules.retreat):
        return "only the Attacker retreats" if rules.retreat else "retreat is switched off"
    if verb == L.RETREAT and rules.max_retreats is not None and not s["retreats"]:
        return "no retreat is left"
    if verb == L.OIL:
        if s["player"] != L.DEFENDER:
            return "only the Defender pours oil"
        if s["poured"]:
            return "you have already poured a cauldron this turn"
        if not s["cauldrons"]:
            return "no cauldron is left"
    return f"the Attacker has no card on lane {lane + 1}"
