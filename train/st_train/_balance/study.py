"""The study file."""

import itertools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

import st_env
from st_agents._load import with_version
from st_env import Rules, SchottenError
from st_env._rules import flat_options, rules_from_data, versioned_preset
from st_env._support import Bool, Int, Model, brief, checked, read_toml, tidy_keys, word

from .._ppo import ConfigError, RulesField, Spelling, TrainConfig

STUDY_FORMAT = 1
MAX_VARIANTS, MAX_COMBINATIONS = 200, 10_000
BASE = "base"
SCRATCH = "scratch"
DEFAULT_AGENTS = ("random", "greedy", "odds", "ppo")

# Settings of the learner that the lab decides, so that a run can be repeated exactly.
_RESERVED = ("format", "rules", "seed", "minutes", "steps", "workers", "device", "init", "opponent", "seat")


def _name(text: str) -> str:
    if any(ord(letter) < 0x20 or 0x7F <= ord(letter) < 0xA0 or letter in "\ufffe\uffff" for letter in text):
        raise ValueError("a name is one line, without control characters")
    if not 1 <= len(text.strip()) <= 80:
        raise ValueError("a name has 1 to 80 characters")
    return text.strip()


def _game_of(settings: dict[str, Any]) -> dict[str, Any]:
    """Rules that fit `also`, for checking it. It meets the study's own when the plan is made."""
    also = settings.get("also")
    return {"rules": also[0]} if also and isinstance(also, list | tuple) else {}


def _settings(settings: dict[str, Any]) -> dict[str, Any]:
    settings = tidy_keys(settings)
    for key in settings:
        if key in _RESERVED:
            raise ValueError(f"{key} cannot be set here: the study decides it")
    config = checked(TrainConfig, settings | _game_of(settings), ConfigError, "").model_dump()
    return {key: config[key] for key in settings}


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def _options(value: Any) -> Any:
    if isinstance(value, Rules):
        return value.to_dict()
    return {"preset": value} if isinstance(value, str) else value


def _flat(grid: Any) -> Any:
    return flat_options(grid) if isinstance(grid, Mapping) else grid


def _pairing(value: Any) -> Any:
    if not (isinstance(value, list | tuple) and len(value) == 2):
        raise ValueError(f'a pairing is two agents, as in [["greedy", "ppo"]]; got {brief(value)}')
    return value


def _steps(value: Any) -> Any:
    if isinstance(value, Mapping) and "minutes" in tidy_keys(value):
        raise ValueError("give steps, not minutes: only a budget in steps gives the same result twice")
    return value


def _seeds(count: int) -> int:
    if count < 2:
        raise ValueError("the spread between seeds needs at least 2 of them")
    return count


Name = Annotated[str, AfterValidator(_name)]
Games = Annotated[Int, Field(ge=1, le=100_000_000)]
Steps = Annotated[Int, Field(ge=1, le=10**12)]
Grid = Annotated[dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_flat)]
Pairing = Annotated[tuple[Spelling, Spelling], BeforeValidator(_pairing)]
Settings = Annotated[dict[str, Any], AfterValidator(_settings)]


class Level(Model):
    """An agent that plays itself."""

    agent: Spelling
    games: Games | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_spelling(cls, data: Any) -> Any:
        return {"agent": data} if isinstance(data, str | os.PathLike) else data


class Section(Model):
    """A part of a study that `false` switches off, in place of its table."""

    enabled: Bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_switch(cls, data: Any) -> Any:
        return {"enabled": data} if isinstance(data, bool) else _steps(data)


class Training(Section):
    """The table `training`: networks that learn each set of rules."""

    init: Spelling = "ppo"
    """A shipped network, `scratch`, a run or a checkpoint."""
    steps: Steps = 500_000
    """For each seed. There is no budget in minutes, since that would not repeat."""
    seeds: Annotated[Int, Field(le=32), AfterValidator(_seeds)] = 4
    """Independent runs, 2 to 32. With 2, intervals are very wide."""
    games: Games | None = None
    """Shared evenly among all pairings of the seeds, rounded up. The default is the study's `games`."""
    settings: Settings = Field(default_factory=dict)
    """Other keys of a training config.

    With `network`, `init` defaults to `scratch`. When starting from a network, `learning_rate` defaults to
    0.003 and `entropy` to 0.02.
    """


class Exploiters(Section):
    """The table `exploiters`: a network for each seat, trained against a fixed target."""

    against: Spelling | None = None
    """Any agent without search. The default is the base's first trained seed, or else its last agent."""
    steps: Steps = 1_000_000
    """For each seat."""
    games: Games = 4000
    """For each seat."""
    settings: Settings = Field(default_factory=dict)
    """As for `training`. They start from their target if that is a network, unless `network` is given here.
    """


class AlongTraining(Section):
    """The table `along_training`: the snapshots of the base's runs play themselves."""

    games: Games = 1000
    """For each snapshot."""
    runs: Annotated[tuple[Spelling, ...], BeforeValidator(_as_list), Field(max_length=16)] = ()
    """Folders from `schotten train` to follow as well."""


class Strength(Section):
    """The table `strength`: all players meet one opponent in both seats, and the strongest leads the report.

    Without it, our own agents go by their ratings on the ladder, and any other leads if it is listed last.
    """

    against: Spelling = "odds"
    """That opponent."""
    games: Games = 1000
    """Or the players' own number of games, if that is less."""


class Interest(Section):
    """The table `interest`: how much skill counts, how often the lead changes, and when games are decided."""

    against: Spelling | None = None
    """The weaker player. The default is `odds` for networks, `random` for `greedy`, and else `greedy`."""
    games: Games = 1000
    """Against it, or the players' own number of games, if that is less. Half as many are followed."""


Levels = Annotated[tuple[Level, ...], BeforeValidator(_as_list), Field(max_length=32)]


class Overrides(Model):
    games: Games | None = None
    agents: Levels | None = None
    training: Training = Field(default_factory=Training)


class Variant(Overrides):
    """One of `variants`. It may have its own `games`, `agents`, and the keys of `training` that differ."""

    name: Name | None = None
    """By default its options. It also picks the variant's training seeds and its agents' random choices."""
    rules: Annotated[dict[str, Any], BeforeValidator(_options)]
    """Options that change the base. A preset of the same game, or a table with `preset`, replaces it instead.
    """

    @model_validator(mode="before")
    @classmethod
    def _options_in_rules(cls, data: Any) -> Any:
        for key in map(word, data if isinstance(data, Mapping) else ()):
            if key in Rules.model_fields:
                raise ValueError(f"{key} is a rule option: write rules.{key}")
        return data


class Family(Training):
    """One of `families`: the spelling of an agent, or a table with the keys of `training` that differ."""

    agent: Spelling | None = None
    """The agent, in place of training."""

    @model_validator(mode="before")
    @classmethod
    def _from_spelling(cls, data: Any) -> Any:
        return {"agent": data} if isinstance(data, str | os.PathLike) else data

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> "Family":
        if not self.enabled or (self.agent and self.model_fields_set - {"agent", "games"}):
            raise ValueError("a family is either an agent or a table of training keys")
        return self


class Study(Model):
    """The keys of a study file. Only `rules` is required. Paths are relative to the working directory."""

    format: Annotated[Int, Field(ge=STUDY_FORMAT, le=STUDY_FORMAT)] = STUDY_FORMAT
    """The version of this format, 1."""
    name: Name | None = None
    """The report's title, up to 80 characters."""
    rules: RulesField
    """The base: a preset, or a table with `preset` and options."""
    seed: Annotated[Int, Field(ge=0, lt=1 << 63)] = 0
    """Fixes every deal, choice and training run."""
    games: Games = 10_000
    """For each agent, and each set of trained networks, under each set of rules; up to 100 million."""
    agents: Levels = tuple(Level(agent=agent) for agent in DEFAULT_AGENTS)
    """Each plays itself. The default is `random`, `greedy`, `odds` and `ppo`.

    With `pairings` it is their agents, and otherwise with `fairest` it is `ppo` alone.

    Each is a spelling, or a table such as `{ agent = "ppo+search", games = 200 }`. A network of your own
    plays only the rules that it was trained for, so list it in `base.agents`.
    """
    pairings: Annotated[tuple[Pairing, ...], Field(max_length=32)] = ()
    """Unequal players, player 0 first, as in `[["greedy", "ppo"]]`. Each pair plays every set of rules."""
    training: Training = Field(default_factory=Training)
    """A table, or `false`. It is off by default if there are `pairings`."""
    base: Overrides = Field(default_factory=Overrides)
    """`games`, `agents` and `training` for the base rules alone."""
    variants: Annotated[tuple[Variant, ...], Field(max_length=MAX_VARIANTS)] = ()
    """A list of tables."""
    grid: Grid = Field(default_factory=dict)
    """A list of values for each option.

    Every combination that differs from the base is a variant. There may be 200 variants in all.
    """
    fairest: Annotated[Grid, Field(min_length=1)] | None = None
    """Like `grid`, with up to 10,000 combinations, of which the most even are sought.

    Those that make no game are counted and left out. With `pairings`, it seeks a handicap that evens them.
    """
    families: Annotated[dict[Name, Family], Field(min_length=2, max_length=8)] | None = None
    """Two to eight, by name. Under the base rules each plays itself, and each other in both seats."""
    exploiters: Exploiters = Field(default_factory=Exploiters)
    """Off by default if the base has no training."""
    along_training: AlongTraining = Field(default_factory=AlongTraining)
    """A table, or `false`."""
    strength: Strength = Field(default_factory=Strength)
    """A table, or `false`."""
    interest: Interest = Field(default_factory=Interest)
    """Off by default if the study has neither `strength` nor `fairest`."""

    @property
    def measures_interest(self) -> bool:
        is_default = "interest" not in self.model_fields_set
        return self.strength.enabled or bool(self.fairest) if is_default else self.interest.enabled

    def as_data(self) -> dict[str, Any]:
        """Plain data that reads back as this study, even if the defaults change."""
        as_given = ("base", "variants", "families", "pairings", "interest")
        given = self.model_dump(mode="json", exclude_unset=True, exclude_none=True)
        data = self.model_dump(mode="json", exclude=set(as_given), exclude_none=True)
        if "init" not in self.training.model_fields_set and _names_a_network(self):
            del data["training"]["init"]  # Its default depends on the network.
        return with_versions(data | {key: given[key] for key in as_given if key in given})


TABLES: dict[str, type[Model]] = {
    "": Study,
    "variants.": Variant,
    "training.": Training,
    "families.NAME.": Family,
    "exploiters.": Exploiters,
    "along_training.": AlongTraining,
    "strength.": Strength,
    "interest.": Interest,
}


def with_versions(data: Any, key: Any = None) -> Any:
    """A study as plain data, with the version in the name of each preset and shipped network."""
    if isinstance(data, dict):
        return {name: with_versions(each, word(name)) for name, each in data.items()}
    if isinstance(data, list):
        return [with_versions(each, key) for each in data]
    if isinstance(data, str) and key in ("agent", "init", "against", "pairings"):
        return with_version(data)
    return versioned_preset(data) if key in ("preset", "also") else data


def _names_a_network(study: Study) -> bool:
    trainings = study.training, study.base.training, *(variant.training for variant in study.variants)
    return any("network" in each.settings for each in (*trainings, *(study.families or {}).values()))


class Arm(NamedTuple):
    """The base rules or a variant, with all that it inherits filled in. Keys are for messages."""

    name: str
    rules: Rules
    levels: list[tuple[str, str, int]]  # Key, agent and games.
    training: Training | None  # Its `games` is set.
    training_key: str
    changes: dict[str, Any]  # From the base.
    games: int


def _variant_rules(base: Rules, options: dict[str, Any], key: str) -> Rules:
    try:
        options = flat_options(options)
        rules = rules_from_data(options if "preset" in options else base.to_dict() | options)
    except ValueError as error:
        raise ConfigError(f"{key}: {str(error).removeprefix('rules: ')}") from None
    if rules.game != base.game:
        raise ConfigError(f"{key}: {rules.preset} is not a variant of {base.game}; give it its own study")
    return rules


def differences(rules: Rules, base: Rules, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options in which `rules` differ from `base`, or all that define them if the preset does.

    Tiles are named one by one if they were `given` so.
    """
    if rules.preset != base.preset:
        return rules.to_dict()
    ours, theirs = rules.model_dump(mode="json"), base.model_dump(mode="json")
    derived = ("lanes",) if rules.game == "st2" else ()
    found = {key: value for key, value in ours.items() if value != theirs[key] and key not in derived}
    if "wall" in found and "wall" not in flat_options(given):
        tiles = zip(found.pop("wall"), base.wall, strict=True)
        found |= {f"wall.{number}": new for number, (new, old) in enumerate(tiles, 1) if new != old}
    return found


def spell_options(options: dict[str, Any]) -> str:
    def spell(value: Any) -> str:
        return f"[{', '.join(value)}]" if isinstance(value, list) else str(value).lower()

    return ", ".join(f"{key}={spell(value)}" for key, value in options.items())


def _training(study: Study, own: Overrides) -> Training | None:
    changes = {field: getattr(own.training, field) for field in own.training.model_fields_set}
    games = own.training.games or own.games or study.training.games or study.games
    asked = {"enabled": True} if changes else {}
    training = study.training.model_copy(update=asked | changes | {"games": games})
    if training.settings.get("network") is not None and "init" not in training.model_fields_set:
        training = training.model_copy(update={"init": SCRATCH})
    return training if training.enabled else None


def _arm(study: Study, name: str, rules: Rules, own: Overrides, key: str, changes: dict[str, Any]) -> Arm:
    games = own.games or study.games
    where, agents = ("agents", study.agents) if own.agents is None else (f"{key}.agents", own.agents)
    levels = [(f"{where}[{i}]", each.agent.strip(), each.games or games) for i, each in enumerate(agents, 1)]
    training = _training(study, own)
    if not levels and not training:
        raise ConfigError(f"{where}: with no agents and no training, nobody plays {brief(name)}")
    init_key = f"{key}.training" if "init" in own.training.model_fields_set else "training"
    return Arm(name, rules, levels, training, init_key, changes, games)


def family_arms(study: Study) -> dict[str, Arm]:
    """Each family under the base rules. It has one level, or else training."""
    found = {}
    for name, family in (study.families or {}).items():
        keys = {key: getattr(family, key) for key in family.model_fields_set - {"agent"}}
        training = Training().model_copy(update=keys | {"enabled": not family.agent})
        agents = (Level(agent=family.agent),) if family.agent else ()
        own = Overrides(games=family.games, agents=agents, training=training)
        found[name] = _arm(study, f"family {name}", study.rules, own, f"families.{name}", {})
    return found


def combinations(study: Study) -> tuple[list[Rules], int]:
    """The different rules that `fairest` lists, and how many more of its combinations make no game."""
    if study.fairest is None:
        return [], 0
    if (size := math.prod(map(len, study.fairest.values()))) > MAX_COMBINATIONS:
        raise ConfigError(f"fairest: it has {size:,} combinations; the limit is {MAX_COMBINATIONS:,}")
    found: dict[Rules, None] = {}
    faults: dict[tuple[int, ...], ConfigError] = {}
    lists = list(study.fairest.values())
    for places in itertools.product(*(range(len(values)) for values in lists)):
        options = {key: each[i] for (key, each), i in zip(study.fairest.items(), places, strict=True)}
        try:
            found[_variant_rules(study.rules, options, "fairest")] = None
        except ConfigError as error:
            faults[places] = error
    for option, values in enumerate(lists):  # A value that makes no game with any others is a mistake.
        for i in range(len(values)):
            failed = [error for places, error in faults.items() if places[option] == i]
            if len(failed) == size // len(values):
                raise failed[0]
    return list(found), len(faults)


def finalist_arm(study: Study, rules: Rules) -> Arm:
    changes = differences(rules, study.rules, study.fairest or {})
    return _arm(
        study, f"fairest: {spell_options(changes) or 'unchanged'}", rules, Overrides(), "fairest", changes
    )


def _variants(study: Study) -> Iterator[tuple[str, Rules, Overrides, str | None, Mapping[str, Any]]]:
    for i, variant in enumerate(study.variants, 1):
        key = f"variants[{i}]"
        yield (
            key,
            _variant_rules(study.rules, variant.rules, f"{key}.rules"),
            variant,
            variant.name,
            variant.rules,
        )
    size = math.prod(map(len, study.grid.values()))
    if size + len(study.variants) > MAX_VARIANTS:
        raise ConfigError(f"grid: it has {size:,} points; the limit is {MAX_VARIANTS} variants in all")
    for values in itertools.product(*study.grid.values()):
        rules = _variant_rules(study.rules, dict(zip(study.grid, values, strict=True)), "grid")
        if rules != study.rules:
            yield "grid", rules, Overrides(), None, study.grid


def arms(study: Study) -> list[Arm]:
    """The base rules, then each variant."""
    found = [_arm(study, BASE, study.rules, study.base, BASE, {})]
    for key, rules, own, name, given in _variants(study):
        changes = differences(rules, study.rules, {"wall": ()} if "preset" in tidy_keys(given) else given)
        name = name or spell_options(changes) or "unchanged"
        if word(name) in [word(arm.name) for arm in found]:
            raise ConfigError(f"{key}: the name {brief(name)} is taken; each variant needs its own")
        found.append(_arm(study, name, rules, own, key, changes))
    return found


def _without(table: Any, keys: set[str]) -> Any:
    return {k: v for k, v in table.items() if word(k) not in keys} if isinstance(table, Mapping) else table


def read_study(
    source: str | os.PathLike[str] | Mapping[str, Any],
    overrides: dict[str, Any],
    default_agents: Sequence[str] = (),
) -> Study:
    """A study from a file or a dict. `overrides` replace its keys, in `base` and the variants too."""
    what = "study" if isinstance(source, Mapping) else os.fspath(source)
    data = source if isinstance(source, Mapping) else read_toml(source)
    try:
        data = tidy_keys(data)
        if "rules" in overrides:
            overrides = overrides | {"rules": st_env.rules(overrides["rules"])}
    except SchottenError:
        raise
    except ValueError as error:
        raise ConfigError(f"{what}: {error}") from None
    if default_agents:
        data.setdefault("agents", default_agents)
    shared = set(overrides) & set(Overrides.model_fields)
    if "base" in data:
        data["base"] = _without(data["base"], shared)
    if isinstance(data.get("variants"), list | tuple):
        data["variants"] = [_without(variant, shared) for variant in data["variants"]]
    study = checked(Study, data | overrides, ConfigError, what)
    if study.pairings or study.fairest:
        own = dict.fromkeys(map(with_version, itertools.chain(*study.pairings or [DEFAULT_AGENTS[-1:]])))
        defaults: dict[str, Any] = {"agents": tuple(Level(agent=each) for each in own)}
        defaults |= {"training": Training(enabled=False)} if study.pairings else {}
        study = study.model_copy(
            update={key: defaults[key] for key in defaults.keys() - study.model_fields_set}
        )
    if "exploiters" not in study.model_fields_set and _training(study, study.base) is None:
        return study.model_copy(update={"exploiters": Exploiters(enabled=False)})
    return study
