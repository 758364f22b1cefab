"""Odds: what each side may become, given the hand and the unseen cards, and who will win each lane.

These are estimates. Each unseen card reaches a player independently, and a side becomes the best
formation whose cards he gets. `who` is 0 for the mover and 1 for his opponent.
"""

import math

from st_env._core.bits import bit, highest, lowest, popcount, without_lowest
from st_env._core.formations import (
    extreme_total,
    gaps_left,
    of_colour,
    ranks_colour_runs,
    run_starts,
    run_total,
    summarise,
    values_in,
    wins_lane,
)
from st_env._core.hidden import unplaced
from st_env._core.jit import inner
from st_env._core.layout import (
    ANY,
    ATTACKER,
    COLOUR,
    COLOUR_RUN,
    FIRST_TACTIC,
    KIND,
    LOW,
    MAIN,
    MAX_SIDE,
    NONE,
    ONLY_COLOUR,
    ONLY_RUN,
    ONLY_SAME,
    RUN,
    SAME,
    SUM,
    Rules,
    State,
)

from ..arrays import float32
from .vectors import outrank, settle
from .work import (
    CHANCE,
    COMPLETE,
    DOOMED,
    EMPTY,
    EXPECTED,
    EXPOSED,
    HELD,
    MOST_OUTS,
    NEED,
    NEEDS_ONE,
    NEEDS_TWO,
    OUTLOOK_WIDTH,
    REACH,
    SIDE,
    STRENGTH,
    TOTAL,
    Tuned,
    Work,
)

ZERO, THIRD, HALF, ONE = float32(0), float32(1 / 3), float32(0.5), float32(1)


@inner
def prepare(r: Rules, view: State, t: Tuned, w: Work) -> None:
    """Count the unseen cards. tail[who, need, j, m] is the chance of getting at least j of m of them."""
    w.pool = unplaced(r, view, MAIN)
    w.opened = NONE
    unseen = max(popcount(w.pool), 1)
    total = 0
    for value in range(r.values):
        w.outs[value] = popcount(w.pool & r.column[value])
        total += value * w.outs[value]
    for colour in range(r.colours):
        w.pool_values[colour] = of_colour(r, w.pool, colour)
    w.mean = total / unseen
    w.early = view.deck_size[MAIN] / r.main_cards
    luck = (
        (t.my_luck_1, t.my_luck_2, t.my_luck_3, t.my_luck_4),
        (t.their_luck_1, t.their_luck_2, t.their_luck_3, t.their_luck_4),
    )
    keep = (t.keep_1, t.keep_2, t.keep_3, t.keep_4)
    for need in range(1, MAX_SIDE + 1):
        w.sums_hand[0, need] = w.sums_hand[1, need] = NONE
        w.keep[need, 0] = 1
        for j in range(need):
            w.keep[need, j + 1] = w.keep[need, j] * keep[need - 1]
        for who in range(2):
            plain = (view.deck_size[MAIN] / 2 + who * view.hidden[MAIN]) / unseen
            q = float32(min(1.0, plain * luck[who][need - 1]))
            for m in range(MOST_OUTS + 1):
                w.tail[who, need, 0, m] = 1
            for j in range(1, need + 1):
                tail = ZERO
                for m in range(MOST_OUTS + 1):
                    w.tail[who, need, j, m] = tail
                    tail += q * (w.tail[who, need, j - 1, m] - tail)


@inner
def _add(
    w: Work, o: int, kind: int, place: int, chance: float, total: float, held: float, left: float
) -> float:
    """Add an outcome that is taken if nothing better came. Returns the chance that still nothing has."""
    i = 3 * kind + min(place, 2)
    w.outlook[o, CHANCE + i] += left * chance
    w.outlook[o, STRENGTH + i] += left * chance * total
    w.outlook[o, SIDE + REACH + kind] += (ONE - w.outlook[o, SIDE + REACH + kind]) * chance
    w.outlook[o, SIDE + HELD + kind] = max(w.outlook[o, SIDE + HELD + kind], held)
    return left * (ONE - chance)


@inner
def _add_runs(
    r: Rules,
    w: Work,
    o: int,
    who: int,
    own: int,
    size: int,
    need: int,
    values: int,
    wild: int,
    colours: int,
    left: float,
) -> float:
    """Colour runs in `colours`, or plain runs if there are none."""
    first, last = run_starts(r, values, size)
    in_hand = values_in(r, own) if not colours else 0
    share = ONE / float32(need)
    for start in range(first, last - 1, -1):
        window = ((bit(size) - 1) << start) & ~values
        miss, held = ONE, 0
        rest = colours
        while rest:
            mine, unseen = of_colour(r, own, lowest(rest)), w.pool_values[lowest(rest)]
            gaps = gaps_left(r, window, wild, mine | unseen) if wild else window
            alive = not gaps & ~(mine | unseen)
            have = popcount(gaps & mine) if alive else 0
            chance = w.keep[need, have] * w.tail[who, need, need - have, need - have]
            miss *= ONE - (chance if alive else ZERO)
            held = max(held, have)
            rest = without_lowest(rest)
        if not colours:
            gaps = gaps_left(r, window, wild, in_hand) if wild else window
            if gaps == NONE:
                continue
            held = popcount(gaps & in_hand)
            chance = w.keep[need, held]
            gaps &= ~in_hand
            while gaps:
                chance *= w.tail[who, need, 1, w.outs[lowest(gaps)]]
                gaps = without_lowest(gaps)
            miss = ONE - chance
        place = first - start if values else 3 * (first - start) // (first + 1)
        kind = COLOUR_RUN if colours else RUN
        left = _add(w, o, kind, place, ONE - miss, run_total(start, size), float32(held) * share, left)
    return left


@inner
def _estimate_sums(r: Rules, t: Tuned, w: Work, own: int, need: int, low: int) -> None:
    """Three likely totals of `need` more cards, from what the hand assures to the best that is left.

    They are counted so that more is better, and kept for the next side that asks with this hand.
    """
    top = float32(r.values - 1)
    full = float32(need) * top
    likely = float32(need) * ((top - w.mean if low else w.mean) + t.lean * top)
    most, least = likely, ZERO
    if popcount(own | w.pool) >= need:
        most = float32(extreme_total(r, own | w.pool, need, low != 0))
        most = full - most if low else most
    if popcount(own) >= need:
        sure = float32(extreme_total(r, own, need, low != 0))
        sure = full - sure if low else sure
        least = sure * w.keep[need, 1]
        likely = HALF * (likely + sure)
    spread = t.spread * top * math.sqrt(float32(need))
    w.sums_hand[low, need] = own
    for i in range(3):
        w.sums[low, need, i] = min(most, max(least, likely + float32(i - 1) * spread))


@inner
def _add_sums(
    r: Rules, t: Tuned, w: Work, o: int, own: int, need: int, total: int, low: int, left: float
) -> None:
    if w.sums_hand[low, need] != own:
        _estimate_sums(r, t, w, own, need, low)
    base = float32(KIND - 1 - total - need * (r.values - 1) if low else total)
    for i in range(3):
        w.outlook[o, CHANCE + i] = left * THIRD
        w.outlook[o, STRENGTH + i] = left * THIRD * (base + w.sums[low, need, i])


@inner
def _note_exposure(r: Rules, s: State, w: Work, lane: int, p: int, o: int) -> None:
    """Whether a card of the side can be cancelled by an unseen card, or by one in the mover's hand."""
    for i in range(s.count[lane, p]):
        card = s.side[lane, p, i]
        if card < FIRST_TACTIC and (r.value_of[card] == 0 or r.value_of[card] == r.values - 1):
            opposite = bit(card + r.values - 1 - 2 * r.value_of[card])
            w.outlook[o, SIDE + EXPOSED] += 1 if w.pool & opposite else 0
            w.outlook[o, SIDE + DOOMED] += 1 if s.hand[s.player, MAIN] & opposite else 0


@inner
def look(r: Rules, s: State, t: Tuned, w: Work, lane: int, who: int, o: int) -> None:
    """Write the outlook of one side into w.outlook[o]."""
    p = s.player ^ who
    for i in range(OUTLOOK_WIDTH):
        w.outlook[o, i] = 0
    size, face, own = s.capacity[lane], s.face[lane], s.hand[p, MAIN]
    need = size - s.count[lane, p]
    values, colours, shared, wild, total, distinct = summarise(r, s, lane, p)
    share = ONE / float32(max(need, 1))
    left = ONE
    if need == 0:
        kind = s.strength[lane, p] // KIND
        if kind == SUM:
            w.outlook[o, CHANCE], w.outlook[o, STRENGTH] = 1, s.strength[lane, p]
        else:
            _add(w, o, kind, 0, ONE, s.strength[lane, p] % KIND, ONE, ONE)
    else:
        if ranks_colour_runs(r, face) and distinct and colours:
            left = _add_runs(r, w, o, who, own, size, need, values, wild, colours, left)
        while shared and (face == ANY or face == ONLY_SAME):
            value = highest(shared)
            have = min(need, popcount(own & r.column[value]))
            chance = w.keep[need, have] * w.tail[who, need, need - have, w.outs[value]]
            place = 0 if values else 3 * (r.values - 1 - value) // r.values
            held = float32(have) * share if chance > 0 else ZERO
            left = _add(w, o, SAME, place, chance, value * size, held, left)
            shared &= ~bit(value)
        while colours and (face == ANY or face == ONLY_COLOUR):
            mine, unseen = of_colour(r, own, lowest(colours)), w.pool_values[lowest(colours)]
            have = min(need, popcount(mine))
            chance = w.keep[need, have] * w.tail[who, need, need - have, min(popcount(unseen), MOST_OUTS)]
            if chance > 0:
                likely = float32(total)
                for _ in range(have):
                    likely += float32(highest(mine))
                    mine &= ~bit(highest(mine))
                if have < need:
                    likely += float32(need - have) * HALF * float32(highest(unseen) + lowest(unseen) + 1)
                left = _add(w, o, COLOUR, need - have, chance, likely, float32(have) * share, left)
            colours = without_lowest(colours)
        if distinct and (face == ANY or face == ONLY_RUN):
            left = _add_runs(r, w, o, who, own, size, need, values, wild, 0, left)
        _add_sums(r, t, w, o, own, need, total, 1 if face == LOW else 0, left)
    expected = settle(w.outlook[o])
    top = float32(size * (r.values - 1))
    w.outlook[o, SIDE + EXPECTED] = (
        expected - float32(KIND - 1) + top if face == LOW else expected
    ) / top * 2 - ONE
    w.outlook[o, SIDE + TOTAL] = float32(total) / top * 2
    w.outlook[o, SIDE + NEED] = float32(need) / float32(MAX_SIDE)
    w.outlook[o, SIDE + COMPLETE] = need == 0
    w.outlook[o, SIDE + NEEDS_ONE] = need == 1
    w.outlook[o, SIDE + NEEDS_TWO] = need == 2
    w.outlook[o, SIDE + EMPTY] = need == size
    if r.zero_eleven and values & (1 | bit(r.values - 1)):
        _note_exposure(r, s, w, lane, p, o)


@inner
def copy_outlook(w: Work, source: int, target: int) -> None:
    for i in range(OUTLOOK_WIDTH):
        w.outlook[target, i] = w.outlook[source, i]


@inner
def proved(r: Rules, s: State, lane: int, p: int) -> bool:
    return (s.complete[p] & bit(lane)) != 0 and wins_lane(r, s, lane, p)


@inner
def lane_chance(r: Rules, s: State, t: Tuned, w: Work, lane: int, mine: int, theirs: int) -> float:
    """The chance that the mover wins an open lane, from the outlooks of its two sides."""
    me = s.player
    for who in range(2):
        if proved(r, s, lane, me ^ who):
            return float32(1 - who)
    tie = ZERO if s.first[lane] == NONE else HALF if s.first[lane] == me else -HALF
    slope = ONE / (ONE + t.blur * float32(2 * s.capacity[lane] - s.count[lane, 0] - s.count[lane, 1]))
    chance = outrank(w.outlook[mine], w.outlook[theirs], tie, slope)
    if not r.siege:
        return chance
    # The Attacker must also finish his side, and his turns are numbered.
    need = s.capacity[lane] - s.count[lane, ATTACKER]
    spare = float32((s.deck_size[MAIN] + 1) // 2 + 2 - need)
    in_time = max(ZERO, min(ONE, spare / t.slack)) if need else ONE
    for _ in range(need):
        in_time *= t.haste
    return chance * in_time if me == ATTACKER else ONE - (ONE - chance) * in_time


@inner
def _weigh_stones(r: Rules, t: Tuned, w: Work) -> None:
    """A stone is worth the chance that it decides the count, or a row."""
    for lane in range(r.lanes):
        w.tally[0] = 1
        for n in range(1, r.lanes + 1):
            w.tally[n] = 0
        for other in range(r.lanes):
            if other != lane:
                for n in range(min(r.stones_to_win, r.lanes), 0, -1):
                    w.tally[n] += w.chance[other] * (w.tally[n - 1] - w.tally[n])
                w.tally[0] *= ONE - w.chance[other]
        worth = (
            t.any_lane
            + 2 * w.tally[r.stones_to_win - 1 if r.early_win else min(r.lanes // 2, r.stones_to_win)]
        )
        row = r.adjacent_to_win if r.early_win else 0
        for start in range(max(0, lane - row + 1), min(lane, r.lanes - row) + 1):
            mine = theirs = ONE
            for other in range(start, start + row):
                if other != lane:
                    mine *= w.chance[other]
                    theirs *= ONE - w.chance[other]
            worth += t.adjacent * (mine + theirs)
        w.worth[lane] = worth


@inner
def assess(r: Rules, view: State, t: Tuned, w: Work) -> None:
    """Fill in the outlook of every side, and the chance and worth of every lane."""
    prepare(r, view, t, w)
    me = view.player
    for who in range(2):
        last = NONE  # An empty side, whose outlook serves for every other of its size and face.
        for lane in range(r.lanes):
            if view.count[lane, me ^ who] == 0:
                alike = (
                    last != NONE
                    and view.capacity[last] == view.capacity[lane]
                    and view.face[last] == view.face[lane]
                )
                if alike:
                    copy_outlook(w, 2 * last + who, 2 * lane + who)
                    continue
                last = lane
            look(r, view, t, w, lane, who, 2 * lane + who)
    for lane in range(r.lanes):
        if (view.owned[0] | view.owned[1]) & bit(lane):
            w.chance[lane] = (view.owned[me] >> lane) & 1
        else:
            w.chance[lane] = lane_chance(r, view, t, w, lane, 2 * lane, 2 * lane + 1)
    if not r.siege:
        _weigh_stones(r, t, w)
        return
    intact = t.last_tile if popcount(view.damaged) + 1 == r.damaged_to_win else ONE
    for lane in range(r.lanes):
        w.worth[lane] = t.damaged if view.damaged & bit(lane) else intact
