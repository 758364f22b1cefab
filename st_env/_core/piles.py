"""Moving cards between decks, hands, sides and the discard pile. Nothing here asks what is legal."""

from .bits import advance, below, bit, mix
from .formations import best
from .jit import inner
from .layout import FIRST_TACTIC, HIGH, MAIN, MAX_SIDE, NONE, Rules, State


@inner
def roll(s: State, n: int) -> int:
    """A number from 0 to n - 1, from the game's own generator."""
    s.rng = advance(s.rng)
    return below(mix(s.rng), n)


@inner
def open_lanes(r: Rules, s: State) -> int:
    return r.all_lanes & ~(s.owned[0] | s.owned[1])


@inner
def room(r: Rules, s: State, p: int) -> int:
    """The lanes where a player's side can take a card."""
    return open_lanes(r, s) & ~s.complete[p]


@inner
def occupied(r: Rules, s: State, p: int) -> int:
    """The lanes where a player's side holds a card."""
    lanes = 0
    for lane in range(r.lanes):
        lanes |= (1 if s.count[lane, p] else 0) << lane
    return lanes


@inner
def judge_side(r: Rules, s: State, lane: int, p: int) -> None:
    """Bring completeness, strength and priority up to date after a side has changed."""
    if s.count[lane, p] == s.capacity[lane]:
        s.complete[p] |= bit(lane)
        s.strength[lane, p] = best(r, s, lane, p, 0, 0)
        if s.first[lane] == NONE:
            s.first[lane] = p
    else:
        s.complete[p] &= ~bit(lane)
        s.first[lane] = 1 - p if s.complete[1 - p] & bit(lane) else NONE


@inner
def judge_lane(r: Rules, s: State, lane: int) -> None:
    """Set what a lane asks for from its damage, fog and mud, and judge both sides by that."""
    damaged = (s.damaged >> lane) & 1
    s.capacity[lane] = MAX_SIDE if s.mud & bit(lane) else r.wall_size[lane, damaged]
    s.face[lane] = HIGH if s.fog & bit(lane) else r.wall_face[lane, damaged]
    for p in range(2):
        judge_side(r, s, lane, p)


@inner
def discard(s: State, card: int) -> None:
    s.discard[card >> 6] |= bit(card)
    s.seen[card >> 6] |= bit(card)


@inner
def find(r: Rules, s: State, p: int, card: int) -> tuple[int, int]:
    """The lane and the place of a card among a player's sides; NONE twice if it is not there."""
    for lane in range(r.lanes):
        for i in range(s.count[lane, p]):
            if s.side[lane, p, i] == card:
                return lane, i
    return NONE, NONE


@inner
def lift(r: Rules, s: State, lane: int, p: int, place: int) -> int:
    """Take a card off a side and return it."""
    card = s.side[lane, p, place]
    s.count[lane, p] -= 1
    for i in range(place, s.count[lane, p]):
        s.side[lane, p, i] = s.side[lane, p, i + 1]
    judge_side(r, s, lane, p)
    return card


@inner
def clear_side(r: Rules, s: State, lane: int, p: int) -> None:
    for i in range(s.count[lane, p]):
        discard(s, s.side[lane, p, i])
    s.count[lane, p] = 0
    judge_side(r, s, lane, p)


@inner
def pour(r: Rules, s: State, lane: int) -> None:
    """Discard the Attacker's oldest card on a tile."""
    discard(s, lift(r, s, lane, 0, 0))


@inner
def arrive(r: Rules, s: State, lane: int, p: int, place: int) -> None:
    """Judge a side on which a card has just arrived, after the rule of 0 against 11."""
    card = s.side[lane, p, place]
    if r.zero_eleven and card < FIRST_TACTIC:
        value = r.value_of[card]
        if value == 0 or value == r.values - 1:
            opposite = card + r.values - 1 - 2 * value
            for i in range(s.count[lane, 1 - p]):
                if s.side[lane, 1 - p, i] == opposite:
                    discard(s, lift(r, s, lane, 1 - p, i))
                    discard(s, lift(r, s, lane, p, place))
                    s.cancelled += 1
                    return
    judge_side(r, s, lane, p)


@inner
def lay(r: Rules, s: State, lane: int, p: int, card: int) -> None:
    """Add a troop to a side as its newest card."""
    place = s.count[lane, p]
    s.side[lane, p, place] = card
    s.count[lane, p] = place + 1
    s.seen[card >> 6] |= bit(card)
    arrive(r, s, lane, p, place)


@inner
def release(s: State, p: int, card: int) -> None:
    """Take a card out of a hand."""
    s.hand[p, card >> 6] &= ~bit(card)
    s.known[1 - p, card >> 6] &= ~bit(card)


@inner
def draw(s: State, p: int, deck: int) -> None:
    s.deck_size[deck] -= 1
    card = s.deck[deck, s.deck_size[deck]]
    s.hand[p, card >> 6] |= bit(card)
    s.known[p, card >> 6] &= ~bit(card)


@inner
def deck_of(r: Rules, card: int) -> int:
    """The deck that a card belongs to, which is also the back that it shows."""
    return MAIN if r.shared_deck else card >> 6


@inner
def put_under(s: State, deck: int, card: int) -> None:
    for i in range(s.deck_size[deck], 0, -1):
        s.deck[deck, i] = s.deck[deck, i - 1]
    s.deck[deck, 0] = card
    s.deck_size[deck] += 1


@inner
def put_back(r: Rules, s: State, p: int, card: int) -> None:
    """Put a card of the hand under its deck. The opponent can no longer place any hidden card."""
    release(s, p, card)
    put_under(s, deck_of(r, card), card)
    s.known[p, card >> 6] |= bit(card)
    s.known[1 - p, 0] = s.known[1 - p, 1] = 0
