"""The course of a game: the deal, a turn as a state machine with one move per step, and the endings."""

from typing import Annotated

import numba

from .bits import bit, lowest, popcount, without_lowest
from .effects import is_joker, offer_for_swap, play_on_lane, recruit, resolve
from .formations import claimable, wins_lane
from .jit import inner
from .layout import (
    ACT,
    ADJACENT,
    ASKS_CARD,
    ASKS_DRAWS,
    ASKS_HANDS,
    ASKS_NOTHING,
    ATTACKER,
    BLOCKED,
    BLOCKED_WINS,
    BREACH,
    CLAIM,
    CLAIMING,
    DAMAGE,
    DEFENDER,
    DISCARD,
    DRAW,
    DRAWING,
    END,
    FIRST_TACTIC,
    HELD,
    MAIN,
    MAJORITY,
    NONE,
    OIL,
    OVER,
    PASS,
    PASSES_TO_END,
    PICK,
    PICKING,
    PLACE,
    PLAYING,
    PUTTING_BACK,
    RECRUITING,
    RETREAT,
    STALLED,
    STONES,
    SWAP,
    SWAPPED,
    TACTIC,
    TARGETING,
    Array,
    Rules,
    State,
)
from .legal import claims_after_play, claims_before_play, list_actions
from .piles import (
    clear_side,
    deck_of,
    discard,
    draw,
    judge_lane,
    lay,
    open_lanes,
    pour,
    put_back,
    release,
    roll,
    room,
)

type Rewards = Annotated[Array, numba.float32[::1]]

# The parts of a turn that ask for no move. `_run` goes through them until one needs a decision.
_OPENING, _RECRUITER, _JUDGING, _CLOSING, _HANDING_OVER, _WAITING = range(6)


@inner
def _finish(s: State, winner: int, reason: int) -> None:
    s.phase = OVER
    s.winner = winner
    s.reason = reason
    s.poured = s.closing_draw = 0


@inner
def _finish_by_count(s: State, reason: int) -> None:
    lead = popcount(s.owned[0]) - popcount(s.owned[1])
    _finish(s, NONE if lead == 0 else int(lead < 0), reason)


@inner
def _check_win(r: Rules, s: State, p: int) -> None:
    if r.siege:
        if popcount(s.damaged) >= r.damaged_to_win:
            _finish(s, ATTACKER, DAMAGE)
    elif r.early_win:
        row = s.owned[p]
        for _ in range(r.adjacent_to_win - 1):
            row &= row >> 1
        if row:
            _finish(s, p, ADJACENT)
        elif popcount(s.owned[p]) >= r.stones_to_win:
            _finish(s, p, STONES)
    elif not open_lanes(r, s):
        _finish_by_count(s, MAJORITY)


@inner
def make_claim(r: Rules, s: State, lane: int, p: int) -> None:
    if not r.siege:
        s.owned[p] |= bit(lane)
    elif s.damaged & bit(lane):
        _finish(s, ATTACKER, BREACH)
        return
    else:
        for side in range(2):
            clear_side(r, s, lane, side)
        s.damaged |= bit(lane)
        judge_lane(r, s, lane)
    _check_win(r, s, p)


@inner
def _claim_due(r: Rules, s: State, mover_claims: bool) -> None:
    """Make the claims that take no move, lowest lane first, until the game is over."""
    p = s.player
    mine = claimable(r, s, p) if mover_claims else 0
    full = s.complete[0] & s.complete[1] & open_lanes(r, s) if r.award_at_once else 0
    rest = mine | full
    while rest and s.phase != OVER:
        lane = lowest(rest)
        make_claim(r, s, lane, p if mine & bit(lane) or wins_lane(r, s, lane, p) else 1 - p)
        rest = without_lowest(rest)


@inner
def _draw_unasked(s: State) -> bool:
    """Draw, unless both decks have cards and the mover must choose."""
    if s.deck_size[MAIN] and s.deck_size[TACTIC]:
        return False
    if s.deck_size[MAIN] or s.deck_size[TACTIC]:
        draw(s, s.player, MAIN if s.deck_size[MAIN] else TACTIC)
    return True


@inner
def _run(r: Rules, s: State, part: int) -> None:
    """Carry the turn on from `part` to the next decision or the end, and list the legal actions."""
    if part == _RECRUITER:
        while s.draws and _draw_unasked(s):
            s.draws -= 1
        if s.draws or s.returns:
            s.phase = RECRUITING if s.draws else PUTTING_BACK
        else:
            part = _JUDGING
    if part == _JUDGING:
        s.effect = s.picked = NONE
        claims = claims_after_play(r, s)
        _claim_due(r, s, claims and not r.manual)
        if s.phase != OVER:
            if claims and r.manual and claimable(r, s, s.player):
                s.phase = CLAIMING
            else:
                part = _CLOSING
    if part == _CLOSING:
        if s.closing_draw and not s.last_turn and not _draw_unasked(s):
            s.phase = DRAWING
        else:
            part = _HANDING_OVER
    if part == _HANDING_OVER:
        if r.siege and (s.last_turn or s.passes >= PASSES_TO_END):
            _finish(s, DEFENDER, HELD)
        elif s.passes >= PASSES_TO_END:
            _finish_by_count(s, STALLED)
        else:
            s.player = 1 - s.player
            s.poured = s.closing_draw = 0
            s.phase = PLAYING
            part = _OPENING
    if part == _OPENING:
        if r.siege and s.player == ATTACKER and s.deck_size[MAIN] == 0:
            s.last_turn = 1
        if s.player == DEFENDER and r.blocked_defender == BLOCKED_WINS and not room(r, s, DEFENDER):
            _finish(s, DEFENDER, BLOCKED)
        else:
            _claim_due(r, s, claims_before_play(r, s) and not r.manual)
    list_actions(r, s)


@inner
def _play_card(r: Rules, s: State, verb: int, card: int, lane: int) -> int:
    """Play or discard a card of the hand. Returns the part of the turn that comes next."""
    p = s.player
    release(s, p, card)
    s.passes = 0
    s.closing_draw = 1
    if verb == DISCARD:
        discard(s, card)
    elif card < FIRST_TACTIC:
        lay(r, s, lane, p, card)
    else:
        s.tactics_played[p] += 1
        if is_joker(card):
            s.jokers_played[p] += 1
        if verb == PLACE:
            play_on_lane(r, s, card, lane)
            return _JUDGING
        discard(s, card)
        s.effect = card
        if r.asks[card] == ASKS_DRAWS:
            recruit(s)
            return _RECRUITER
        if r.asks[card] == ASKS_HANDS:
            s.phase, s.returns = PUTTING_BACK, 2 * SWAPPED
            return _WAITING
        if r.asks[card] != ASKS_NOTHING:
            s.phase = PICKING
            return _WAITING
        resolve(r, s, card, NONE, NONE)
    return _JUDGING


@inner
def apply(r: Rules, s: State, action: int) -> None:
    """Make a legal move."""
    verb, card, lane = r.verb[action], r.card[action], r.lane[action]
    p = s.player
    s.cancelled = 0
    part = _WAITING
    if verb == PLACE or verb == ACT or verb == DISCARD:
        part = _play_card(r, s, verb, card, lane)
    elif verb == RETREAT:
        clear_side(r, s, lane, ATTACKER)
        s.retreats = max(s.retreats - 1, 0)
    elif verb == OIL:
        pour(r, s, lane)
        s.cauldrons -= 1
        s.poured = 1
    elif verb == PASS:
        s.passes += 1
        part = _JUDGING
    elif verb == CLAIM:
        make_claim(r, s, lane, p)
        if s.phase == CLAIMING:
            part = _JUDGING
    elif verb == END:
        part = _CLOSING
    elif verb == DRAW:
        draw(s, p, lane)
        part = _HANDING_OVER
        if s.phase == RECRUITING:
            s.draws -= 1
            part = _RECRUITER
    elif s.effect == SWAP:
        offer_for_swap(s, card)
        part = _WAITING if s.returns else _JUDGING
    elif s.phase == PUTTING_BACK:
        put_back(r, s, p, card)
        s.returns -= 1
        part = _RECRUITER
    elif s.phase == PICKING and r.asks[s.effect] != ASKS_CARD:
        s.picked = card
        s.phase = TARGETING
    else:
        resolve(r, s, s.effect, card if s.phase == PICKING else s.picked, card if verb == PICK else lane)
        part = _JUDGING
    _run(r, s, part)


@inner
def resume(r: Rules, s: State) -> None:
    """Derive what follows from a position that was written into a record, and do what is due in it."""
    for lane in range(r.lanes):
        judge_lane(r, s, lane)
    for p in (s.player + 0, 1 - s.player):
        if s.phase != OVER:
            _check_win(r, s, p)
    part = _WAITING
    if s.phase == PLAYING:
        part = _OPENING
    elif s.phase == CLAIMING:
        part = _JUDGING
    elif s.phase == DRAWING:
        part = _CLOSING
    elif s.phase == RECRUITING:
        part = _RECRUITER
    _run(r, s, part)


@inner
def shuffle(r: Rules, s: State) -> None:
    """Fill both decks with all their cards, in random order."""
    s.deck_size[MAIN] = s.deck_size[TACTIC] = 0
    for kind in range(2):
        rest = r.cards[kind]
        while rest:
            card = kind * FIRST_TACTIC + lowest(rest)
            deck = deck_of(r, card)
            size = s.deck_size[deck]
            place = roll(s, size + 1)
            s.deck[deck, size] = s.deck[deck, place]
            s.deck[deck, place] = card
            s.deck_size[deck] = size + 1
            rest = without_lowest(rest)


@inner
def deal(r: Rules, s: State) -> None:
    """Start a game from full decks."""
    s.player = 0
    s.phase = PLAYING
    s.winner = s.effect = s.picked = s.viewer = NONE
    s.reason = s.draws = s.returns = s.poured = s.closing_draw = s.passes = s.last_turn = s.cancelled = 0
    s.damaged = s.fog = s.mud = s.offered = 0
    s.cauldrons, s.retreats = r.cauldrons, max(r.max_retreats, 0)
    for i in range(2):
        s.hidden[i] = s.tactics_played[i] = s.jokers_played[i] = 0
        s.complete[i] = s.owned[i] = 0
        s.seen[i] = s.discard[i] = 0
        s.hand[i, 0] = s.hand[i, 1] = s.known[i, 0] = s.known[i, 1] = 0
    for lane in range(r.lanes):
        s.count[lane, 0] = s.count[lane, 1] = 0
        judge_lane(r, s, lane)
    for p in range(2):
        for _ in range(r.second_hand_size if p else r.hand_size):
            draw(s, p, MAIN)
    _run(r, s, _OPENING)


@inner
def settle_rewards(s: State, rewards: Rewards) -> bool:
    """Overwrite each player's reward for the last move. Returns whether the game is over."""
    rewards[0] = rewards[1] = 0
    if s.phase == OVER and s.winner != NONE:
        rewards[s.winner], rewards[1 - s.winner] = 1, -1
    return s.phase == OVER
