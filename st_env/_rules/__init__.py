"""Rules as data: presets, options, the tactic cards, notation and the layout of an observation."""

from .notation import COLOUR_LETTERS, spell_card
from .numbering import MAIN_CARDS, card_set, halves, pack, unpack
from .observation import upper_bounds
from .options import OFFERED_PRESETS, PRESET_OPTIONS, flat_options, hand_sizes, is_tile, versioned_preset
from .ruleset import PRESETS, Rules, RulesLike, codebook, rules, rules_as_written, rules_from_data
from .tactics import MODES, TACTICS, tactic_cards
