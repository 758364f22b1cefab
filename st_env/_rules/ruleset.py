"""`Rules`, and the ways to name a set of them."""

import functools
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._support import brief, checked, is_format, nearest, read_toml, whole_number, word
from ..errors import IllegalMove, RulesError, SchottenError
from ..pickles import pickled_in
from .notation import spell_move
from .numbering import Codebook
from .observation import observation_parts, split
from .options import OFFERED_PRESETS, PRESET_OPTIONS, Options, flat_options, overridden, with_preset

PRESETS = tuple(PRESET_OPTIONS)
RULES_FORMAT = 1
# A training config or a study can serve as a rules file. These keys of theirs say nothing about the rules.
KEYS_BESIDE_RULES = frozenset(
    """
    advantage_lambda agents along_training also anneal_steps average base clip cool_until depth device entropy
    entropy_moves exploiters fairest families fork_chance fork_deck fork_loss fork_moves fork_temperature
    fork_turns games grid head_width init interest keep lane_lambda lane_weight lane_width learning_rate
    minibatch minutes monitor_games monitor_seconds monitor_steps move_seconds move_width muon name network
    network_args on_fault opponent pairings pool_share pool_size prune save_seconds seat seed steps strength
    train_mode training trunk_width value_lambda value_weight variants workers
    """.split()  # noqa: SIM905
)


@pickled_in("st_env")
class Rules(Options):
    """A frozen, validated set of rule options, each an attribute. Make one with `st_env.rules`.

    `game` is `st1` or `st2`, whatever the `preset`.
    """

    @property
    def num_actions(self) -> int:
        """How many action numbers there are. Under given rules a number is always the same move."""
        return len(codebook(self).moves)

    @property
    def cards(self) -> tuple[str, ...]:
        """The name of every card in use, in the order that observations list them."""
        return tuple(codebook(self).numbers)

    @property
    def events(self) -> tuple[str, ...]:
        """All that a history can hold, by its number in `Views.events`. The moves come first."""
        return codebook(self).events

    def action(self, move: str) -> int:
        """The action number of a move."""
        known = codebook(self).actions
        try:
            text = move if type(move) is str and move in known else spell_move(move)
        except ValueError as error:
            raise IllegalMove(str(error)) from None
        if text not in known:
            raise IllegalMove(f"{brief(move)} is not a move in {self}: {self._why_unknown(text)}")
        return known[text]

    def move(self, action: int) -> str:
        """The move that an action number stands for."""
        try:
            return codebook(self).texts[whole_number(action, "an action", 0, self.num_actions - 1)]
        except SchottenError as error:
            raise IllegalMove(str(error)) from None

    def observation_parts(self) -> dict[str, tuple[int, ...]]:
        """The name and shape of each part of an observation, in storage order."""
        return observation_parts(self)

    def split_observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        """The named parts of one observation or a batch of them."""
        size = codebook(self).observation_size
        if np.shape(observation)[-1:] != (size,):
            raise SchottenError(
                f"an observation of {self} has {size} entries; got shape {np.shape(observation)}"
            )
        return split(self, np.asarray(observation))

    def to_dict(self) -> dict[str, Any]:
        """The preset and the options that differ from it, as plain JSON data."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in _changes(self)}

    def __str__(self) -> str:
        changes = ", ".join(f"{name}={value}" for name, value in list(self.to_dict().items())[1:])
        return f"{self.preset} ({changes})" if changes else self.preset

    def __repr__(self) -> str:
        return f"<Rules {self}>"

    def _why_unknown(self, text: str) -> str:
        head, _, tail = text.partition("@" if "@" in text else " ")
        card = head if "@" in text else tail if head in ("pick", "discard") else None
        if card is not None and card not in self.cards:
            return f"there is no card {brief(card)}"
        if tail.isascii() and tail.isdigit() and not 1 <= int(tail) <= self.lanes:
            return f"lanes are numbered 1 to {self.lanes}"
        if head in ("claim", "end") and self.claims == "auto":
            return "claims are made automatically, unless claims = 'manual'"
        if head in self.cards:
            return (
                f"write it as {head}"
                if head in codebook(self).actions
                else f"name a lane too, as in {head}@1"
            )
        examples = {move.verb: move.text for move in reversed(codebook(self).moves)}
        return f"moves look like {', '.join(reversed(examples.values()))}"


type RulesLike = Rules | str | os.PathLike[str] | Mapping[str, Any]


@functools.lru_cache(maxsize=256)
def codebook(rules: Rules) -> Codebook:
    return Codebook(rules)


@functools.cache
def _preset(name: str) -> Rules:
    return Rules.model_validate(with_preset(name, {}))


@functools.lru_cache(maxsize=256)
def _changes(rules: Rules) -> tuple[tuple[str, Any], ...]:
    base = _preset(rules.preset)
    changed = [name for name in PRESET_OPTIONS[rules.preset] if getattr(rules, name) != getattr(base, name)]
    return tuple((name, getattr(rules, name)) for name in ("preset", *changed))


def _file_options(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The options at the top of a TOML file, together with those of its `rules` entry."""
    data = flat_options(read_toml(path))
    version = data.pop("format", RULES_FORMAT)
    if not is_format(version, RULES_FORMAT):
        raise RulesError(f"format {brief(version)} is unknown; this version reads format {RULES_FORMAT}")
    if "rules" not in data:
        return data
    options = _options(data.pop("rules"))
    for key in options.keys() & data.keys():
        raise RulesError(f"{key} is given twice: at the top, and under 'rules'")
    return options | {key: value for key, value in data.items() if key not in KEYS_BESIDE_RULES}


def _options(source: Any) -> dict[str, Any]:
    if isinstance(source, str):
        return {"preset": source}
    if not isinstance(source, Mapping):
        raise RulesError(f"rules are a preset's name or a table of options, not {brief(source)}")
    return flat_options(source)


@functools.lru_cache(maxsize=256, typed=True)
def _variant(**options: Any) -> Rules:
    return rules({name: list(each) if type(each) is tuple else each for name, each in options.items()})


def rules_as_written(source: Any) -> Rules | None:
    """The rules of a table in the form of `Rules.to_dict`, which is checked only once. Otherwise None."""
    if type(source) is not dict or type(preset := source.get("preset")) is not str or preset not in PRESETS:
        return None  # Also for a name without its version, whose meaning depends on where it stands.
    if len(source) == 1:
        return _preset(preset)
    options = {}
    for name, value in source.items():
        is_list = type(value) is list and all(type(each) is str for each in value)
        if type(name) is not str or not (is_list or value is None or type(value) in (int, bool, str)):
            return None
        options[name] = tuple(value) if is_list else value
    return _variant(**options)


def rules_from_data(source: Any) -> Rules:
    """Rules named inside a position, record or checkpoint. Never opens a file."""
    table = {"preset": source} if isinstance(source, str | os.PathLike) else source
    return rules_as_written(table) or rules(table)


def rules(preset: RulesLike = "st1", **options: Any) -> Rules:
    """Rules from a preset's name, other rules, a dict or a TOML file, with `options` overridden.

    >>> rules("st2", cauldrons=2)
    <Rules st2 (cauldrons=2)>
    """
    if not options and isinstance(preset, Rules):
        return preset
    if not options and isinstance(preset, str) and preset in PRESETS:
        return _preset(preset)
    is_file = isinstance(preset, os.PathLike) or (isinstance(preset, str) and word(preset).endswith(".toml"))
    what = str(preset) if is_file else "rules"
    try:
        if isinstance(preset, Rules):
            given = preset.to_dict()
        else:
            given = _file_options(preset) if is_file else _options(preset)  # type: ignore[arg-type]
        given = overridden(given, flat_options(options))
        if "preset" not in given:
            raise RulesError(f"the key 'preset' is missing: {nearest('', OFFERED_PRESETS)}")
        merged = with_preset(given.pop("preset"), given)
    except ValueError as error:
        if isinstance(error, SchottenError) and not isinstance(error, RulesError):
            raise
        raise RulesError(f"{what}: {error}") from None
    return checked(Rules, merged, RulesError, what)
