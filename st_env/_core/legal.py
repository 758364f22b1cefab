"""Which actions are legal. They are listed once after every move, and all else reads that list."""

from .bits import below, bit, lowest, natural, nth, popcount, without_lowest
from .effects import can_act, lanes_for, partners, picks, targets
from .formations import claimable
from .jit import inner
from .layout import (
    ASKS_CARD_AND_LANE,
    ASKS_LANE,
    ATTACKER,
    BLOCKED_DISCARDS,
    CLAIM,
    CLAIMING,
    DISCARD,
    DRAW,
    DRAWING,
    END,
    FIRST_TACTIC,
    GROUP_WIDTH,
    MAIN,
    NONE,
    OIL,
    PASS,
    PICK,
    PICKING,
    PLAYING,
    PUTTING_BACK,
    RECRUITING,
    RETREAT,
    SWAP,
    TACTIC,
    TARGETING,
    TO,
    Rules,
    State,
)
from .piles import occupied, room

_USUAL = 8  # Few positions have more groups of actions than this, and few groups more members.


@inner
def claims_before_play(r: Rules, s: State) -> bool:
    return s.player == ATTACKER if r.siege else r.claim_at_start != 0


@inner
def claims_after_play(r: Rules, s: State) -> bool:
    return s.player == ATTACKER if r.siege else r.claim_at_start == 0


@inner
def may_retreat(r: Rules, s: State, p: int) -> bool:
    return r.siege != 0 and p == ATTACKER and r.retreat != 0 and (r.max_retreats == NONE or s.retreats > 0)


@inner
def may_play_tactic(r: Rules, s: State) -> bool:
    return not r.lead_limit or s.tactics_played[s.player] <= s.tactics_played[1 - s.player]


@inner
def _offer(s: State, start: int, members: int) -> None:
    if members:
        s.group_start[s.groups] = start
        s.group_bits[s.groups] = members
        s.groups += 1
        s.moves += popcount(members)


@inner
def _offer_cards(r: Rules, s: State, verb: int, main: int, tactic: int) -> None:
    while main:
        card = lowest(main)
        members = (main >> card) & (bit(min(GROUP_WIDTH, FIRST_TACTIC - card)) - 1)
        _offer(s, r.first_action[verb] + card, members)
        main &= ~(members << card)
    while tactic:
        _offer(s, r.first_action[verb] + r.slot[FIRST_TACTIC + lowest(tactic)], 1)
        tactic = without_lowest(tactic)


@inner
def _offer_tactics(r: Rules, s: State) -> None:
    rest = s.hand[s.player, TACTIC]
    while rest:
        card = FIRST_TACTIC + lowest(rest)
        if r.asks[card] == ASKS_LANE:
            _offer(s, r.card_action[card], lanes_for(r, s, card))
        elif can_act(r, s, card):
            _offer(s, r.card_action[card], 1)
        rest = without_lowest(rest)


@inner
def _offer_play(r: Rules, s: State) -> None:
    p = s.player
    hand, space = s.hand[p, MAIN], room(r, s, p)
    retreats = may_retreat(r, s, p)
    if hand and space:
        groups = 0
        rest = hand
        while rest:
            s.group_start[groups] = r.card_action[lowest(rest)]
            s.group_bits[groups] = space
            groups += 1
            rest = without_lowest(rest)
        s.groups = groups
        s.moves = groups * popcount(space)
    elif hand and r.siege and p != ATTACKER and r.blocked_defender == BLOCKED_DISCARDS:
        _offer_cards(r, s, DISCARD, hand, 0)
    elif not (hand and retreats):
        _offer(s, r.first_action[PASS], 1)
    if s.hand[p, TACTIC] and may_play_tactic(r, s):
        _offer_tactics(r, s)
    if retreats or (p != ATTACKER and s.cauldrons and not s.poured):
        _offer(s, r.first_action[RETREAT if retreats else OIL], occupied(r, s, ATTACKER))
    if r.manual and claims_before_play(r, s):
        _offer(s, r.first_action[CLAIM], claimable(r, s, p))


@inner
def list_actions(r: Rules, s: State) -> None:
    """Write the legal actions into the state."""
    s.groups = 0
    s.moves = 0
    phase = s.phase
    if phase == PLAYING:
        _offer_play(r, s)
    elif phase == CLAIMING:
        _offer(s, r.first_action[CLAIM], claimable(r, s, s.player))
        _offer(s, r.first_action[END], 1)
    elif phase == DRAWING or phase == RECRUITING:
        _offer(s, r.first_action[DRAW], 0b11)
    elif phase == TARGETING and r.asks[s.effect] == ASKS_CARD_AND_LANE:
        _offer(s, r.first_action[TO], targets(r, s, s.effect, s.picked))
    else:
        main = tactic = 0
        if s.effect == SWAP:
            main = s.hand[s.player, MAIN] & ~s.offered
        elif phase == PUTTING_BACK:
            main, tactic = s.hand[s.player, MAIN], s.hand[s.player, TACTIC]
        elif phase == PICKING:
            main, tactic = picks(r, s, s.effect)
        elif phase == TARGETING:
            main, tactic = partners(r, s, s.effect, s.picked)
        _offer_cards(r, s, PICK, main, tactic)


@inner
def is_legal(s: State, action: int) -> bool:
    found = 0
    for group in range(s.groups):
        offset = action - s.group_start[group]
        found |= s.group_bits[group] & (bit(offset) if 0 <= offset < GROUP_WIDTH else 0)
    return found != 0


@inner
def nth_action(s: State, n: int) -> int:
    for group in range(s.groups):
        members = s.group_bits[group]
        if n < popcount(members):
            return s.group_start[group] + nth(members, n)
        n -= popcount(members)
    return NONE


@inner
def random_action(s: State, noise: int) -> int:
    """`nth_action` for a random n, in arithmetic: a branch on n could not be foreseen."""
    if not s.moves:
        return NONE
    n = below(noise, s.moves)
    group = total = skipped = 0
    for each in range(max(s.groups, _USUAL)):  # Stale groups come after the total has passed n.
        count = popcount(s.group_bits[each] & 0xFFFF)
        total += count
        before = (total - n - 1) >> 63  # All bits set while the total is at most n.
        group -= before
        skipped += count & before
    n -= skipped
    members = s.group_bits[natural(group)] + 0
    for k in range(_USUAL):
        members &= members + ((k - n) >> 63)  # Without the lowest, while k < n.
    return s.group_start[natural(group)] + nth(members, n - _USUAL)
