"""What a side holds, and in how many ways it can still become each formation."""

from st_env._core.bits import bit, highest, lowest, popcount, without_lowest
from st_env._core.formations import (
    best,
    extreme_total,
    gaps_left,
    of_colour,
    ranks_colour_runs,
    run_starts,
    summarise,
    values_in,
    wins_lane,
)
from st_env._core.jit import inner
from st_env._core.layout import (
    ANY,
    COLOUR,
    COLOUR_RUN,
    FIRST_TACTIC,
    KIND,
    LOW,
    MAIN,
    NONE,
    ONLY_COLOUR,
    ONLY_RUN,
    ONLY_SAME,
    RUN,
    SAME,
    Rules,
    State,
)

from ..arrays import Floats, float32

# A side's first columns count its completions: for each kind from RUN up, those that need 0, 1, 2 or
# more cards which its player does not hold. Its ceiling is its best completion, and `sure` is the best
# from the hand alone. Totals run from 0 to 1, and are turned round where the lower one wins.
_DRAWS = 4
NEED, COMPLETE, NEEDS_ONE, EMPTY, MEAN, TOTAL, CEILING_KIND, CEILING_TOTAL = range(16, 24)
HAS_SURE, SURE_KIND, SURE_TOTAL, HAND_TOTAL, EXPOSED, DOOMED, WILD, OLDEST_INSIDE = range(24, 32)
SIDE_WIDTH = 32
CEILING, SURE, NOTES = range(SIDE_WIDTH, SIDE_WIDTH + 3)  # Strengths, kept after the columns for `compare`.

PROVED, DISPROVED, UNBEATABLE, HIGHER_CEILING, CAN_WIN, CEILING_LEAD, SURE_LEAD, MEAN_LEAD = range(8)
DUEL_WIDTH = 8


@inner
def _choose(n: int, k: int) -> int:
    if k < 2:
        return n if k else 1
    pairs = n * (n - 1) // 2
    return pairs if k == 2 else pairs * (n - 2) // 3 if k == 3 else pairs * (n - 2) * (n - 3) // 12


@inner
def _count_sets(row: Floats, kind: int, need: int, held: int, unseen: int) -> None:
    """The ways to take `need` of some like cards."""
    for draws in range(need + 1):
        row[_DRAWS * (kind - RUN) + min(draws, _DRAWS - 1)] += _choose(held, need - draws) * _choose(
            unseen, draws
        )


@inner
def _gaps(r: Rules, window: int, wild: int, held: int, unseen: int) -> int:
    """The values that a run lacks once its wild cards are placed, to spare draws if they can."""
    if not wild:
        return window
    gaps = gaps_left(r, window, wild, held)
    return gaps_left(r, window, wild, held | unseen) if gaps & ~(held | unseen) else gaps


@inner
def _count_colour_runs(
    r: Rules, row: Floats, size: int, values: int, wild: int, colours: int, own: int, pool: int
) -> None:
    first, last = run_starts(r, values, size)
    while colours:
        held, unseen = of_colour(r, own, lowest(colours)), of_colour(r, pool, lowest(colours))
        for start in range(last, first + 1):
            gaps = _gaps(r, ((bit(size) - 1) << start) & ~values, wild, held, unseen)
            if not gaps & ~(held | unseen):
                row[_DRAWS * (COLOUR_RUN - RUN) + min(popcount(gaps & ~held), _DRAWS - 1)] += 1
        colours = without_lowest(colours)


@inner
def _count_runs(r: Rules, row: Floats, size: int, values: int, wild: int, own: int, pool: int) -> None:
    first, last = run_starts(r, values, size)
    held, unseen = (values_in(r, own), values_in(r, pool)) if wild else (0, 0)
    for start in range(last, first + 1):
        gaps = _gaps(r, ((bit(size) - 1) << start) & ~values, wild, held, unseen)
        none, one, two, more = 1 if gaps != NONE else 0, 0, 0, 0
        while gaps > 0:
            h, u = popcount(own & r.column[lowest(gaps)]), popcount(pool & r.column[lowest(gaps)])
            none, one, two, more = none * h, one * h + none * u, two * h + one * u, more * (h + u) + two * u
            gaps = without_lowest(gaps)
        for draws, ways in enumerate((none, one, two, more)):
            row[draws] += ways


@inner
def _share(total: int, cards: int, top: int, low: bool) -> float:
    return float32(cards * top - total if low else total) / float32(max(cards * top, 1))


@inner
def _note_strength(row: Floats, at: int, strength: int, size: int, top: int, low: bool) -> None:
    if strength != NONE:
        row[at] = float32(strength // KIND) / 4
        row[at + 1] = _share(KIND - 1 - strength if low else strength % KIND, size, top, low)


@inner
def _note_cards(r: Rules, s: State, lane: int, p: int, values: int, pool: int, row: Floats) -> None:
    """Whether a 0 or an 11 can be cancelled, and whether oil would take the middle out of a run."""
    for i in range(s.count[lane, p]):
        card = s.side[lane, p, i]
        if card < FIRST_TACTIC:
            value = r.value_of[card]
            row[OLDEST_INSIDE] += i == 0 and lowest(values) < value < highest(values)
            if r.zero_eleven and (value == 0 or value == r.values - 1):
                opposite = bit(card + r.values - 1 - 2 * value)
                row[EXPOSED] += (pool & opposite) != 0
                row[DOOMED] += (s.hand[1 - p, MAIN] & opposite) != 0


@inner
def describe_side(r: Rules, s: State, lane: int, p: int, unseen: int, row: Floats) -> None:
    """row: float32 [NOTES], overwritten. `s` is the mover's view, and `unseen` what he cannot place."""
    for i in range(NOTES):
        row[i] = 0
    own, pool = s.hand[p, MAIN], unseen
    if s.deck_size[MAIN] == 0:  # Then they are all in the other hand.
        own, pool = own if p == s.player else own | unseen, 0
    size, face, count, top = s.capacity[lane], s.face[lane], s.count[lane, p], r.values - 1
    need, low = size - count, face == LOW
    values, colours, shared, wild, total, distinct = summarise(r, s, lane, p)
    if distinct and ranks_colour_runs(r, face):
        _count_colour_runs(r, row, size, values, wild, colours, own, pool)
    if distinct and (face == ANY or face == ONLY_RUN):
        _count_runs(r, row, size, values, wild, own, pool)
    while shared and (face == ANY or face == ONLY_SAME):
        like = r.column[lowest(shared)]
        _count_sets(row, SAME, need, popcount(own & like), popcount(pool & like))
        shared = without_lowest(shared)
    while colours and (face == ANY or face == ONLY_COLOUR):
        like = r.all_values << (lowest(colours) * r.values)
        _count_sets(row, COLOUR, need, popcount(own & like), popcount(pool & like))
        colours = without_lowest(colours)
    for kind in range(4):
        for draws, scale in enumerate((float32(1), float32(3), float32(9), float32(27))):
            ways = row[_DRAWS * kind + draws]
            row[_DRAWS * kind + draws] = (ways + ways) / (ways + scale)  # From 0 to 2, however many.

    row[NEED], row[COMPLETE], row[NEEDS_ONE], row[EMPTY] = float32(need) / 4, need == 0, need == 1, count == 0
    if count:
        row[MEAN] = 2 * _share(total, count, top, low) - 1
        row[TOTAL] = _share(total, count, top, low) * float32(count) / float32(size)
    ceiling = best(r, s, lane, p, own | pool, 0)
    sure = best(r, s, lane, p, own, 0) if need else ceiling
    row[CEILING], row[SURE], row[HAS_SURE], row[WILD] = ceiling, sure, sure != NONE, popcount(wild)
    _note_strength(row, CEILING_KIND, ceiling, size, top, low)
    _note_strength(row, SURE_KIND, sure, size, top, low)
    if sure != NONE:
        row[HAND_TOTAL] = _share(total + extreme_total(r, own, need, low), size, top, low)
    if r.siege:
        _note_cards(r, s, lane, p, values, unseen, row)


@inner
def _sign(lead: float) -> float:
    return max(float32(-1), min(float32(1), lead))


@inner
def _lead(mine: float, theirs: float) -> float:
    """Of one total over another, if both strengths are of one kind."""
    alike = mine >= 0 and theirs >= 0 and int(mine) // KIND == int(theirs) // KIND
    return _sign((mine - theirs) / 8) if alike else float32(0)


@inner
def compare(r: Rules, s: State, lane: int, mine: Floats, theirs: Floats, row: Floats, at: int) -> None:
    """Write DUEL_WIDTH columns from `at` on: how the mover's side stands against the other."""
    for who in range(2):
        p = s.player ^ who
        row[at + PROVED + who] = (s.complete[p] & bit(lane)) != 0 and wins_lane(r, s, lane, p)
    row[at + UNBEATABLE] = mine[SURE] > theirs[CEILING]
    row[at + HIGHER_CEILING] = _sign(mine[CEILING] - theirs[CEILING])
    row[at + CAN_WIN] = _sign(mine[CEILING] - theirs[SURE])
    row[at + CEILING_LEAD] = _lead(mine[CEILING], theirs[CEILING])
    row[at + SURE_LEAD] = _lead(mine[SURE], theirs[SURE])
    row[at + MEAN_LEAD] = mine[MEAN] - theirs[MEAN]
