"""What each tactic card does. Every effect is one function, so a house reading is easy to replace.

A card that takes choices has up to three parts: what may be picked (`picks`), where the picked
card may go (`targets`, `partners`), and what then happens (`resolve`).
"""

from .bits import bit, lowest, popcount, without_lowest
from .jit import inner
from .layout import (
    ASKS_DRAWS,
    ASKS_HANDS,
    ASKS_NOTHING,
    BETRAY,
    BLAST,
    DESERT,
    DISCARDED,
    EITHER,
    ENLIST,
    EXCHANGE,
    EXPLODE,
    FOG,
    JOKER1,
    JOKER2,
    MAIN,
    MUD,
    NONE,
    OWN,
    REDEPLOY,
    RESTOCK,
    SCOUT,
    SUPPORT,
    SWAPPED,
    TACTIC,
    TROOP,
    Rules,
    State,
)
from .piles import (
    arrive,
    clear_side,
    discard,
    find,
    judge_lane,
    lay,
    lift,
    occupied,
    open_lanes,
    put_under,
    room,
)


@inner
def troops(s: State, p: int, lanes: int) -> tuple[int, int]:
    """A player's main cards, and his wild cards, on these lanes."""
    main = wild = 0
    while lanes:
        lane = lowest(lanes)
        for i in range(s.count[lane, p]):
            card = s.side[lane, p, i]
            if card >> 6 == MAIN:
                main |= bit(card)
            else:
                wild |= bit(card)
        lanes = without_lowest(lanes)
    return main, wild


@inner
def _oldest_troops(r: Rules, s: State) -> tuple[int, int]:
    """The main cards, and the wild cards, that are the oldest of their sides."""
    main = wild = 0
    for lane in range(r.lanes):
        for p in range(2):
            if s.count[lane, p] and s.side[lane, p, 0] >> 6 == MAIN:
                main |= bit(s.side[lane, p, 0])
            elif s.count[lane, p]:
                wild |= bit(s.side[lane, p, 0])
    return main, wild


@inner
def is_joker(card: int) -> bool:
    return card == JOKER1 or card == JOKER2


@inner
def owner_of_pick(r: Rules, s: State, effect: int, card: int) -> int:
    """The player among whose troops an effect picks. The card matters only if that may be either."""
    is_own = find(r, s, s.player, card)[0] != NONE if r.source[effect] == EITHER else r.source[effect] == OWN
    return s.player if is_own else 1 - s.player


@inner
def lanes_for(r: Rules, s: State, card: int) -> int:
    """Where the mover can play a tactic card that asks for a lane."""
    if is_joker(card) and not r.siege and s.jokers_played[s.player]:
        return 0
    if r.kind[card] == TROOP:
        return room(r, s, s.player)
    if card == EXPLODE:
        return occupied(r, s, 0) | occupied(r, s, 1)
    return open_lanes(r, s)


@inner
def picks(r: Rules, s: State, effect: int) -> tuple[int, int]:
    """The main cards, and the wild cards, with which the mover can finish an effect."""
    p = s.player
    space, lanes = room(r, s, p), open_lanes(r, s)
    if effect == RESTOCK:
        return (s.discard[MAIN] if s.deck_size[MAIN] > 1 and popcount(s.discard[MAIN]) > 1 else 0), 0
    if r.source[effect] == DISCARDED:
        return (s.discard[MAIN] if space else 0), 0
    if effect == BLAST:
        return _oldest_troops(r, s)
    if effect == REDEPLOY:
        if not r.redeploy_discards and not without_lowest(space):
            lanes = lanes & ~space if space else 0
    elif effect == EXCHANGE:
        if not without_lowest(occupied(r, s, p)):
            lanes = 0
    elif effect == DESERT:
        if r.desert_awarded:
            lanes = r.all_lanes & ~lanes
    elif effect == BETRAY:
        if r.betray_any:
            lanes = r.all_lanes
        if not space:
            lanes = 0
    main, wild = troops(s, owner_of_pick(r, s, effect, NONE), lanes)
    return main, (0 if effect == BETRAY and not r.betray_any else wild)


@inner
def can_act(r: Rules, s: State, effect: int) -> bool:
    """Whether an action card has a legal target."""
    if r.asks[effect] == ASKS_NOTHING:
        return True
    if r.asks[effect] == ASKS_DRAWS:
        return s.deck_size[MAIN] + s.deck_size[TACTIC] > 0
    if r.asks[effect] == ASKS_HANDS:
        theirs = popcount(s.hand[1 - s.player, MAIN]) + s.hidden[MAIN]
        return min(popcount(s.hand[s.player, MAIN]), theirs) >= SWAPPED
    main, wild = picks(r, s, effect)
    return (main | wild) != 0


@inner
def targets(r: Rules, s: State, effect: int, card: int) -> int:
    """Where a picked card can go; the lane after the last one stands for the discard pile."""
    lanes = room(r, s, s.player)
    if effect == REDEPLOY:
        lanes &= ~bit(find(r, s, s.player, card)[0])
        if r.redeploy_discards:
            lanes |= bit(r.lanes)
    return lanes


@inner
def partners(r: Rules, s: State, effect: int, card: int) -> tuple[int, int]:
    """The second cards that can go with a picked one."""
    if effect == RESTOCK:
        return s.discard[MAIN] & ~bit(card), 0
    return troops(s, s.player, r.all_lanes & ~bit(find(r, s, s.player, card)[0]))


@inner
def _scout(s: State) -> None:
    for kind in range(2):
        s.known[s.player, kind] |= s.hand[1 - s.player, kind]


@inner
def recruit(s: State) -> None:
    s.draws = min(3, s.deck_size[MAIN] + s.deck_size[TACTIC])
    s.returns = s.draws - 1
    s.closing_draw = 0


@inner
def _move_troop(r: Rules, s: State, owner: int, card: int, target: int) -> None:
    """`redeploy` (the mover's own troop) and `betray` (an opposing one)."""
    lane, place = find(r, s, owner, card)
    lift(r, s, lane, owner, place)
    if target == r.lanes:
        discard(s, card)
    else:
        lay(r, s, target, s.player, card)


@inner
def _desert(r: Rules, s: State, card: int) -> None:
    p = s.player
    lane, place = find(r, s, 1 - p, card)
    lift(r, s, lane, 1 - p, place)
    if r.desert_awarded:
        s.seen[card >> 6] &= ~bit(card)
        s.hand[p, card >> 6] |= bit(card)
        s.known[1 - p, card >> 6] |= bit(card)
        s.closing_draw = 0
    else:
        discard(s, card)


@inner
def _explode(r: Rules, s: State, lane: int) -> None:
    """House reading, guessed from the name: both sides are discarded and the tile is not turned."""
    for p in range(2):
        clear_side(r, s, lane, p)


@inner
def _support(r: Rules, s: State, card: int, lane: int) -> None:
    """`support` and `enlist`: a discarded main card joins the mover's side."""
    s.discard[MAIN] &= ~bit(card)
    lay(r, s, lane, s.player, card)


@inner
def _exchange(r: Rules, s: State, card: int, other: int) -> None:
    """House reading, guessed from the name: two of the mover's troops take each other's place."""
    p = s.player
    spots = find(r, s, p, card), find(r, s, p, other)
    for lane, place in spots:
        s.side[lane, p, place] = card + other - s.side[lane, p, place]
        s.first[lane] = 1 - p if s.complete[1 - p] & bit(lane) else NONE
        arrive(r, s, lane, p, place)


@inner
def _blast(r: Rules, s: State, card: int) -> None:
    owner = owner_of_pick(r, s, BLAST, card)
    clear_side(r, s, find(r, s, owner, card)[0], owner)


@inner
def _restock(s: State, card: int) -> None:
    s.discard[MAIN] &= ~bit(card)
    s.seen[MAIN] &= ~bit(card)
    put_under(s, MAIN, card)
    for p in range(2):
        s.known[p, MAIN] |= bit(card)


@inner
def offer_for_swap(s: State, card: int) -> None:
    """One pick. The players take turns to make all of theirs, and at the last the cards change hands."""
    s.offered |= bit(card)
    s.returns -= 1
    if s.returns % SWAPPED == 0:
        s.player = 1 - s.player
    if s.returns == 0:
        for p in range(2):
            s.hand[p, MAIN] ^= s.offered
            s.known[p, MAIN] = (s.known[p, MAIN] | s.offered) & ~s.hand[p, MAIN]
        s.offered = 0


@inner
def resolve(r: Rules, s: State, effect: int, card: int, choice: int) -> None:
    """Carry out an effect, given the picked card and its target or the second card."""
    if effect == SCOUT:
        _scout(s)
    elif effect == DESERT:
        _desert(r, s, card)
    elif effect == BLAST:
        _blast(r, s, card)
    elif effect == RESTOCK:
        _restock(s, card)
        _restock(s, choice)
    elif effect == SUPPORT or effect == ENLIST:
        _support(r, s, card, choice)
    elif effect == EXCHANGE:
        _exchange(r, s, card, choice)
    else:
        _move_troop(r, s, owner_of_pick(r, s, effect, card), card, choice)


@inner
def play_on_lane(r: Rules, s: State, card: int, lane: int) -> None:
    """Put any card that is played on a lane into effect."""
    if r.kind[card] == TROOP:
        lay(r, s, lane, s.player, card)
    elif card == EXPLODE:
        discard(s, card)
        _explode(r, s, lane)
    else:
        s.seen[TACTIC] |= bit(card)
        if card == FOG:
            s.fog |= bit(lane)
        elif card == MUD:
            s.mud |= bit(lane)
        judge_lane(r, s, lane)
