"""The greedy policy: build the best formation on one's own sides, without counting cards."""

from st_env._core.bits import bit, highest, lowest, mix, popcount, without_lowest
from st_env._core.formations import summarise
from st_env._core.hidden import fingerprint
from st_env._core.jit import inner, kernel
from st_env._core.layout import (
    ANY,
    ATTACKER,
    CLAIM,
    DRAW,
    FIRST_TACTIC,
    HIGH,
    KIND,
    LOW,
    MAIN,
    NONE,
    OIL,
    ONLY_COLOUR,
    ONLY_RUN,
    ONLY_SAME,
    PLACE,
    RETREAT,
    TROOP,
    Array,
    Rules,
    State,
)
from st_env._core.legal import nth_action

from .arrays import Floats, Integers, float32

# What keeping each kind open is worth, against opening an empty side.
_COLOUR_RUN, _SAME, _OPEN, _COLOUR, _RUN = (float32(x) for x in (4, 3.2, 2, 1.6, 0.8))


@inner
def _wanted(r: Rules, s: State, lane: int) -> tuple[int, int, int]:
    """The main cards that keep a run, one colour, and one value open on the mover's side."""
    values, colours, shared, _, _, distinct = summarise(r, s, lane, s.player)
    size, face = s.capacity[lane], s.face[lane]
    run = colour = same = 0
    if values and distinct and highest(values) - lowest(values) < size and (face == ANY or face == ONLY_RUN):
        for value in range(max(highest(values) - size + 1, 0), min(lowest(values) + size, r.values)):
            run |= 0 if values & bit(value) else r.column[value]
    if values and colours and (face == ANY or face == ONLY_COLOUR):
        colour = r.all_values << (lowest(colours) * r.values)
    if values and shared and (face == ANY or face == ONLY_SAME):
        same = r.column[lowest(shared)]
    return run, colour, same


@inner
def _partners(r: Rules, hand: int, card: int, face: int) -> int:
    """How many other cards of the hand would go with this one on an empty side."""
    value = r.value_of[card]
    colour = r.all_values << (card - value)
    near = 0
    for other in range(max(value - 2, 0), min(value + 3, r.values)):
        near |= 0 if other == value else r.column[other]
    if face == ANY:
        return popcount(hand & ~bit(card) & (near & colour | r.column[value]))
    return popcount(
        hand & ~bit(card) & (r.column[value] if face == ONLY_SAME else near if face == ONLY_RUN else colour)
    )


@inner
def _fit(r: Rules, s: State, card: int, lane: int, run: int, colour: int, same: int) -> float:
    face, count = s.face[lane], s.count[lane, s.player]
    value = float32(r.value_of[card]) / float32(r.values - 1)
    progress = float32(count) * float32(0.3)
    if face == HIGH or face == LOW:
        return _SAME * (float32(1) - value if face == LOW else value) + progress - float32(0.4)
    value *= float32(0.2)
    hand = s.hand[s.player, MAIN]
    if not run | colour | same and count == 0:
        return _OPEN + value + float32(0.25) * float32(min(_partners(r, hand, card, face), 2))
    if bit(card) & run & colour:
        return _COLOUR_RUN + progress + value
    if bit(card) & same:
        return _SAME + progress + value
    if bit(card) & (run | colour):
        worth = _SAME if face != ANY else _COLOUR if bit(card) & colour else _RUN
        return worth + progress + value - (float32(0.7) if run and colour else float32(0))
    # Nothing fits: spoil the side that has least to lose.
    return value - float32(1.5 if (run and colour) or same else 0.7 if run | colour else 0.0)


@inner
def _other(r: Rules, s: State, action: int) -> float:
    """Any move but placing a main card."""
    verb, card, lane = r.verb[action], r.card[action], r.lane[action]
    if verb == CLAIM:
        return float32(20)
    if verb == OIL:
        threat = s.complete[ATTACKER] & bit(lane) and s.strength[lane, ATTACKER] >= KIND
        return float32(10 if threat else -10)
    if verb == RETREAT:
        lost = s.complete[0] & s.complete[1] & bit(lane)
        return (
            float32(10 if lost else -10)
            - float32(s.strength[lane, ATTACKER] if s.complete[0] & bit(lane) else 0) / 1000
        )
    if verb == DRAW:
        return float32(lane == MAIN)
    if verb == PLACE and r.kind[card] == TROOP:
        run, colour, same = _wanted(r, s, lane)
        last = s.count[lane, s.player] + 1 == s.capacity[lane]
        return _COLOUR_RUN if last and ((run and colour) or same) else float32(-0.5)
    if card == NONE or card >= FIRST_TACTIC:
        return float32(-1)
    return -float32(r.value_of[card]) / float32(r.values)


@inner
def greedy_rate(r: Rules, s: State, noise: int, actions: Integers, scores: Floats) -> None:
    """List the mover's legal actions with their scores. Of the cards it reads his hand and the table."""
    n = 0
    placed = 0
    while (
        placed < s.groups
        and r.verb[s.group_start[placed]] == PLACE
        and r.card[s.group_start[placed]] < FIRST_TACTIC
    ):
        placed += 1
    lanes = s.group_bits[0] + 0 if placed else 0
    while lanes:
        lane = lowest(lanes)
        run, colour, same = _wanted(r, s, lane)
        for group in range(placed):
            actions[n] = s.group_start[group] + lane
            scores[n] = _fit(r, s, r.card[actions[n]], lane, run, colour, same)
            n += 1
        lanes = without_lowest(lanes)
    for i in range(n, s.moves):
        actions[i] = nth_action(s, i)
        scores[i] = _other(r, s, actions[i])
    for i in range(s.moves):
        scores[i] += float32(mix(noise ^ actions[i]) & 0xFF) * float32(2e-5)


@kernel
def greedy_scores(rules: Array, views: Array, seeds: Array, actions: Array, scores: Array) -> None:
    """actions: int64 [N] and scores: float32 [N], view after view, overwritten."""
    at = 0
    for i in range(len(views)):
        greedy_rate(rules[0], views[i], fingerprint(rules[0], views[i], seeds[i]), actions[at:], scores[at:])
        at += views[i].moves
