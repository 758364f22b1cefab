"""The two records that kernels work on, and the numbers stored in them."""

from typing import Annotated, Any

import numpy as np

from .jit import I8, I16, record

MAX_LANES = 12
MAX_HAND = 12
MAX_SIDE = 4
MAX_COLOURS = 6
MAX_VALUES = 32
MAX_DECK = 78
MAX_ACTIONS = 1100
MAX_GROUPS = 20
GROUP_WIDTH = 15

# A main card is colour * values + value, with values counted from 0. Tactic cards follow from 64.
# A set of any cards is a pair of integers: `card >> 6` (MAIN or TACTIC) says which holds `bit(card)`.
MAIN, TACTIC = 0, 1
FIRST_TACTIC = 64
# `_rules.tactics` says what each card is. Their numbers are released: a new card takes the next one.
JOKER1, JOKER2, SPY, SHIELD, FOG, MUD, EXPLODE = range(64, 71)
RECRUIT, SCOUT, REDEPLOY, DESERT, BETRAY, SUPPORT, EXCHANGE = range(71, 78)
ENLIST, BLAST, RESTOCK, SWAP = range(78, 82)
CARD_IDS = 82
JOKER_BITS, SPY_BIT, SHIELD_BIT = 0b11, 0b100, 0b1000
NONE = -1  # No card, player or lane; in a view, a hidden card of a deck.

# A card's kind: it joins a side, lies on a lane, or takes effect and is discarded. Main cards are troops.
TROOP, MODE, ACTION = range(3)
# The choices that go with playing it, and where the first card that it picks lies.
ASKS_LANE, ASKS_NOTHING, ASKS_DRAWS, ASKS_CARD, ASKS_CARD_AND_LANE, ASKS_TWO_CARDS, ASKS_HANDS = range(7)
OWN, OPPOSING, DISCARDED, EITHER = range(4)
SWAPPED = 3  # Cards that each player gives in a `swap`.

FACE_NAMES = ("any", "high", "low", "same", "colour", "run")
ANY, HIGH, LOW, ONLY_SAME, ONLY_COLOUR, ONLY_RUN = range(6)

# A strength is kind * KIND + total, so the stronger formation has the larger number.
KIND_NAMES = ("sum", "run", "colour", "same value", "colour run")
SUM, RUN, COLOUR, SAME, COLOUR_RUN = range(5)
KIND = 256

PHASE_NAMES = ("play", "claim", "draw", "recruit", "put_back", "pick", "target", "over")
PLAYING, CLAIMING, DRAWING, RECRUITING, PUTTING_BACK, PICKING, TARGETING, OVER = range(8)

REASON_NAMES = ("", "adjacent", "stones", "majority", "stalled", "breach", "damage", "held", "blocked")
ADJACENT, STONES, MAJORITY, STALLED, BREACH, DAMAGE, HELD, BLOCKED = range(1, 9)

BLOCKED_NAMES = ("pass", "discard", "wins")
BLOCKED_PASSES, BLOCKED_DISCARDS, BLOCKED_WINS = range(3)

# What an action does. `r.first_action[verb]` is the first of a verb's numbers.
PLACE, ACT, RETREAT, OIL, PASS, DISCARD, CLAIM, END, DRAW, PICK, TO = range(11)
VERBS = 11

ATTACKER, DEFENDER = 0, 1
PASSES_TO_END = 4

OBSERVATION_PARTS = (
    *("hand", "discard", "sides", "lanes", "table"),
    *("known_hand", "known_deck", "effect", "picked", "retreats"),
)

RULES = record(
    [
        ("cards", np.int64, (2,)),  # Every card in the game.
        ("column", np.int64, (MAX_VALUES,)),  # The main cards of each value.
        *[
            (name, np.int64)
            for name in (
                *("siege", "colours", "values", "main_cards", "all_values", "hand_size", "second_hand_size"),
                *("lanes", "all_lanes", "manual", "early_claims", "claim_at_start"),
                *("stones_to_win", "adjacent_to_win", "early_win", "award_at_once"),
                *(
                    "damaged_to_win",
                    "cauldrons",
                    "retreat",
                    "max_retreats",
                    "zero_eleven",
                    "colour_runs_lead",
                    "blocked_defender",
                ),
                *("lead_limit", "shared_deck", "redeploy_discards", "desert_awarded", "betray_any"),
                *("spy_values", "shield_values", "card_count", "num_actions"),
            )
        ],
        ("part", np.int64, (len(OBSERVATION_PARTS),)),  # Where each part of an observation starts.
        ("first_action", I16, (VERBS,)),
        ("card_action", I16, (CARD_IDS,)),  # Playing that card (on lane 0, if it takes a lane).
        ("wall_size", I8, (MAX_LANES, 2)),  # Intact, damaged.
        ("wall_face", I8, (MAX_LANES, 2)),
        ("colour_of", I8, (FIRST_TACTIC,)),
        ("value_of", I8, (FIRST_TACTIC,)),
        *[(name, I8, (CARD_IDS,)) for name in ("kind", "asks", "source")],
        ("slot", I8, (CARD_IDS,)),  # A card's place among the cards in use.
        ("verb", I8, (MAX_ACTIONS,)),
        ("card", I8, (MAX_ACTIONS,)),
        ("lane", I8, (MAX_ACTIONS,)),  # Also a draw's deck; `lanes` for the discard pile.
    ]
)

STATE = record(
    [
        ("rng", np.int64),
        # The legal actions: group_start[g] + each member of group_bits[g], for g < groups.
        ("groups", I8),
        ("player", I8),
        ("moves", I16),  # How many actions are legal.
        ("group_start", I16, (MAX_GROUPS,)),
        ("group_bits", I16, (MAX_GROUPS,)),
        ("phase", I8),
        ("winner", I8),
        ("reason", I8),
        ("effect", I8),  # The action card whose effect is unfinished.
        ("picked", I8),
        ("draws", I8),  # Still to draw, and
        ("returns", I8),  # still to put back, for `recruit`; for `swap`, the picks still to make.
        ("poured", I8),
        ("closing_draw", I8),  # Whether this turn ends with a draw.
        ("passes", I8),
        ("last_turn", I8),
        ("cauldrons", I8),
        ("cancelled", I8),  # Pairs that the last move cancelled by 0 against 11. For statistics only.
        ("viewer", I8),  # NONE unless this record is a view.
        ("hidden", I8, (2,)),  # In a view, the opponent's hidden cards by their backs.
        ("tactics_played", I8, (2,)),
        ("jokers_played", I8, (2,)),
        ("deck_size", I8, (2,)),
        ("complete", I16, (2,)),  # Sets of lanes, by player.
        ("owned", I16, (2,)),
        ("damaged", I16),
        ("fog", I16),
        ("mud", I16),
        ("hand", np.int64, (2, 2)),  # By player.
        ("seen", np.int64, (2,)),  # On the table or in the discard pile.
        ("discard", np.int64, (2,)),
        ("known", np.int64, (2, 2)),  # By player: cards of the decks or the other hand that he can place.
        ("strength", I16, (MAX_LANES, 2)),  # Of a complete side.
        ("capacity", I8, (MAX_LANES,)),
        ("face", I8, (MAX_LANES,)),
        ("first", I8, (MAX_LANES,)),
        ("count", I8, (MAX_LANES, 2)),
        ("side", I8, (MAX_LANES, 2, MAX_SIDE)),  # Oldest first. After `count` come stale cards, or 0.
        ("deck", I8, (2, MAX_DECK)),  # Bottom first; only `deck_size` entries mean anything.
        # Pickles hold shorter records: a new field goes last, and is 0 in every game that had no use for it.
        ("offered", np.int64),  # The main cards picked so far for `swap`.
        ("retreats", I8),  # Left, under `max_retreats`.
    ]
)

type Rules = Annotated[Any, RULES]
type State = Annotated[Any, STATE]
type Array = np.ndarray[Any, Any]
