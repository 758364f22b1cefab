"""What a side is worth or can still become, and the claims that follow from it."""

from .bits import bit, highest, lowest, popcount, without_lowest
from .jit import inner
from .layout import (
    ANY,
    COLOUR,
    COLOUR_RUN,
    FIRST_TACTIC,
    JOKER_BITS,
    KIND,
    LOW,
    MAIN,
    NONE,
    ONLY_COLOUR,
    ONLY_RUN,
    ONLY_SAME,
    RUN,
    SAME,
    SHIELD_BIT,
    SPY_BIT,
    Rules,
    State,
)


@inner
def summarise(r: Rules, s: State, lane: int, p: int) -> tuple[int, int, int, int, int, bool]:
    """Of a side: its set of values; the colours, and the values, that all its cards could share;
    its wild cards; its total with each of those at its best; and whether no value is doubled."""
    values = wild = total = 0
    colours = bit(r.colours) - 1
    shared = r.all_values
    distinct = True
    for i in range(s.count[lane, p]):
        card = s.side[lane, p, i]
        if card < FIRST_TACTIC:
            value = bit(r.value_of[card])
            distinct &= (values & value) == 0
            values |= value
            shared &= value
            colours &= bit(r.colour_of[card])
            total += r.value_of[card]
        else:
            wild |= bit(card)
            span = r.all_values
            if bit(card) == SPY_BIT:
                span = r.spy_values
            elif bit(card) == SHIELD_BIT:
                span = r.shield_values
            shared &= span
            total += lowest(span) if s.face[lane] == LOW else highest(span)
    return values, colours, shared, wild, total, distinct


@inner
def of_colour(r: Rules, cards: int, colour: int) -> int:
    """The values that a set of main cards holds in one colour."""
    return (cards >> (colour * r.values)) & r.all_values


@inner
def values_in(r: Rules, cards: int) -> int:
    values = 0
    for colour in range(r.colours):
        values |= of_colour(r, cards, colour)
    return values


@inner
def run_starts(r: Rules, values: int, size: int) -> tuple[int, int]:
    """The highest and the lowest start of a run of `size` that holds these values."""
    if values == 0:
        return r.values - size, 0
    return min(lowest(values), r.values - size), max(highest(values) - size + 1, 0)


@inner
def gaps_left(r: Rules, gaps: int, wild: int, supply: int) -> int:
    """The gaps of a run that its wild cards leave, after covering first what `supply` lacks.

    NONE if the spy or the shield fits no gap.
    """
    if wild & SPY_BIT:
        if not gaps & r.spy_values:
            return NONE
        gaps &= ~r.spy_values
    if wild & SHIELD_BIT:
        fits = gaps & r.shield_values
        if not fits:
            return NONE
        gaps &= ~bit(lowest(fits & ~supply if fits & ~supply else fits))
    for _ in range(popcount(wild & JOKER_BITS)):
        gaps &= ~bit(lowest(gaps & ~supply if gaps & ~supply else gaps))
    return gaps


@inner
def run_total(start: int, size: int) -> int:
    return size * start + size * (size - 1) // 2


@inner
def _best_run(r: Rules, values: int, wild: int, size: int, supply: int) -> int:
    """The total of the highest run that values from `supply` complete, or NONE."""
    start, last = run_starts(r, values, size)
    while start >= last:
        gaps = ((bit(size) - 1) << start) & ~values
        if wild:
            gaps = gaps_left(r, gaps, wild, supply)
        if not gaps & ~supply:
            return run_total(start, size)
        start -= 1
    return NONE


@inner
def extreme_total(r: Rules, cards: int, need: int, low: bool) -> int:
    """The total of the `need` highest, or lowest, of at least that many cards."""
    total = 0
    value = 0 if low else r.values - 1
    while need:
        taken = min(need, popcount(cards & r.column[value]))
        total += taken * value
        need -= taken
        value += 1 if low else -1
    return total


@inner
def ranks_colour_runs(r: Rules, face: int) -> bool:
    return face == ANY or (r.colour_runs_lead != 0 and (face == ONLY_COLOUR or face == ONLY_RUN))


@inner
def best(r: Rules, s: State, lane: int, p: int, pool: int, floor: int) -> int:
    """The strength of a side's best completion with main cards from `pool`; NONE if there are too few.

    Kinds are tried from the strongest down. A proof gives the strength to beat as `floor`, and the result
    says only whether the best lies above it. With a floor of 0 it is exact: of a complete side, its strength.
    """
    size, face = s.capacity[lane], s.face[lane]
    need = size - s.count[lane, p]
    if popcount(pool) < need:
        return NONE
    values, colours, shared, wild, total, distinct = summarise(r, s, lane, p)
    found = NONE
    if ranks_colour_runs(r, face) and distinct:
        rest = colours
        while rest:
            found = max(found, _best_run(r, values, wild, size, of_colour(r, pool, lowest(rest))))
            rest = 0 if found != NONE and 0 < floor < COLOUR_RUN * KIND else without_lowest(rest)
        if found != NONE:
            return COLOUR_RUN * KIND + found
    if face == ANY or face == ONLY_SAME:
        while shared:
            value = highest(shared)
            if popcount(pool & r.column[value]) >= need:
                return SAME * KIND + value * size
            shared &= ~bit(value)
    if (face == ANY or face == ONLY_COLOUR) and floor < (COLOUR + 1) * KIND:
        while colours:
            supply = pool & (r.all_values << (lowest(colours) * r.values))
            if popcount(supply) >= need:
                if 0 < floor < COLOUR * KIND:
                    return COLOUR * KIND
                found = max(found, total + extreme_total(r, supply, need, False))
            colours = without_lowest(colours)
        if found != NONE:
            return COLOUR * KIND + found
    if (face == ANY or face == ONLY_RUN) and distinct and floor < (RUN + 1) * KIND:
        found = _best_run(r, values, wild, size, values_in(r, pool))
        if found != NONE:
            return RUN * KIND + found
    if floor >= KIND:
        return 0
    total += extreme_total(r, pool, need, face == LOW)
    return KIND - 1 - total if face == LOW else total


@inner
def would_win(r: Rules, s: State, lane: int, p: int, mine: int, pool: int) -> bool:
    """Whether the strength `mine` beats the other side, or every completion of it from `pool`."""
    if s.complete[1 - p] & bit(lane):
        theirs = s.strength[lane, 1 - p]
        return mine > theirs or (mine == theirs and s.first[lane] == p)
    return r.early_claims != 0 and best(r, s, lane, 1 - p, pool, mine) <= mine


@inner
def wins_lane(r: Rules, s: State, lane: int, p: int) -> bool:
    """Whether a complete side has beaten the other, or is proved to."""
    return would_win(r, s, lane, p, s.strength[lane, p], r.cards[MAIN] & ~s.seen[MAIN])


@inner
def claimable(r: Rules, s: State, p: int) -> int:
    """The unclaimed lanes that a player has won."""
    lanes = 0
    rest = s.complete[p] & ~(s.owned[0] | s.owned[1])
    while rest:
        if wins_lane(r, s, lowest(rest), p):
            lanes |= bit(lowest(rest))
        rest = without_lowest(rest)
    return lanes
