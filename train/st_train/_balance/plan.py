"""From a study to the networks that it trains and the games that it plays. Nothing is run here."""

import itertools
import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from st_agents._load import Spec, built_in
from st_env import Rules
from st_env._support import going_on_with

from .._ppo import FINE_TUNING, ConfigError
from .begun import Begun
from .games import BLOCK
from .players import Cast, Network, Player, blaming, digest, seed_for
from .series import Seating, Series
from .study import Arm, Study, Training, arms, combinations, family_arms, finalist_arm, read_study

QUICK = {"rules": "st1", "training": False}
_QUICK_AGENT, _QUICK_JOB = "ppo", 250
_QUICK_GAMES = (4000, 2000)  # Without and with tactic cards: under half a minute on two cores.
REPLAYED_DEALS = 4000
_PAIRING_JOB = 1000


def _alike(first: Training, second: Training) -> bool:
    return (first.init, first.steps, first.settings) == (second.init, second.steps, second.settings)


class Plan:
    """Making one loads every agent, so that whatever is wrong with a study shows before any work."""

    def __init__(self, study: Study, cast: Cast, job: int = BLOCK) -> None:
        self.study, self.arms, self._cast, self._job = study, arms(study), cast, job
        self.begun = cast.begun
        self.begun.study = study.as_data()
        self.results: dict[str, list[Series]] = {arm.name: self._levels(arm) for arm in self.arms}
        self.controls: dict[Series, Series] = {}  # For a variant's series, the base's that is like it.
        self._add_training()
        self.pairings = {arm.name: self._pairings(arm) for arm in self.arms}
        for own in list(self.pairings.values())[1:]:
            self.controls |= dict(zip(own, self.pairings[self.arms[0].name], strict=True))
        base = self.results[self.arms[0].name]
        # What exploiters and snapshots follow: the base's own networks, or else its last agent.
        self.subject = base[-1] if self.arms[0].training or not self.arms[0].levels else self._last_level()
        self.strength = self._strength()
        self.replays = self._replays()
        self.exploiters: list[Network] = []
        self.exploits: list[Series] = []
        if study.exploiters.enabled:
            with blaming("exploiters.against" if study.exploiters.against else "exploiters"):
                self._add_exploiters()
        self.along: dict[str, list[tuple[int, Series]]] = {}
        for i, run in enumerate(study.along_training.runs if study.along_training.enabled else (), 1):
            with blaming(f"along_training.runs[{i}]"):
                self._add_history(run, self._cast.history(run, study.rules))
        self.families = self._families()
        self.combinations, self.refused = combinations(study)
        self.finalists: dict[Rules, list[Series]] = {}  # Once they are chosen: the best first.
        self.screened = 0  # The games that chose them.
        # Once the games are played, by a variant's name or a finalist's rules: who leads its findings, and
        # those players against a weaker one.
        self.leaders: dict[str | Rules, Series] = {}
        self.skill: dict[str | Rules, Series] = {}
        if study.measures_interest and study.interest.against:
            for arm in self.arms:
                self.weaker(study.interest.against, arm.rules)
        # One of each preset and kind of deck is enough to try the agents, and to note their files.
        for rules in {(each.preset, bool(each.tactics)): each for each in self.combinations}.values():
            self.series_for(rules)

    def series_for(self, rules: Rules) -> list[Series]:
        """The games that a finalist is to make even: the pairings, or else each level of skill."""
        arm = finalist_arm(self.study, rules)
        if self.study.pairings:
            return self._pairings(arm)
        trained = [self._trained(arm, arm.training, arm.training_key)] if arm.training else []
        return [*self._levels(arm), *trained]

    def levels_for(self, rules: Rules) -> list[Series]:
        """A finalist's players who meet their equals."""
        return self._levels(finalist_arm(self.study, rules)) if self.study.pairings else self.finalists[rules]

    def weaker(self, spelling: str | Spec, rules: Rules) -> Player:
        with blaming("interest.against"):
            return self._cast.agent(spelling, rules)

    def stand_in(self, rules: Rules) -> Series:
        player = self._cast.agent(built_in("odds"), rules)
        return Series("", rules, "agent", player.name, [(player, player)], self.study.games)

    def _families(self) -> dict[tuple[str, str], Series]:
        """By the families of player 0 and player 1, every pairing of their members."""
        own, members = {}, {}
        for name, arm in family_arms(self.study).items():
            own[name] = (
                self._trained(arm, arm.training, arm.training_key) if arm.training else self._levels(arm)[0]
            )
            members[name] = own[name].members

        def across(a: str, b: str) -> Series:
            seatings = list(itertools.product(members[a], members[b]))
            each = math.ceil(min(own[a].games, own[b].games) / len(seatings))
            return self._on_base("families", f"{a} against {b}", seatings, each)

        return {(a, b): own[a] if a == b else across(a, b) for a, b in itertools.product(own, repeat=2)}

    def _last_level(self) -> Series:
        return self.results[self.arms[0].name][len(self.arms[0].levels) - 1]

    def _on_base(self, part: str, label: str, seatings: Sequence[Seating], each: int) -> Series:
        return Series(self.arms[0].name, self.study.rules, part, label, seatings, each)

    def _levels(self, arm: Arm) -> list[Series]:
        found: dict[str, Series] = {}
        for key, spelling, games in arm.levels:
            with blaming(key if arm is self.arms[0] else f"{key}, for the variant {arm.name!r}"):
                player = self._cast.agent(spelling, arm.rules)
                if player.name in found:
                    raise ConfigError(f"{player.name} is listed twice")
            seatings = [(player, player)]
            found[player.name] = Series(
                arm.name, arm.rules, "agent", player.name, seatings, games, job=self._job
            )
        return list(found.values())

    def _pairings(self, arm: Arm) -> list[Series]:
        found: dict[str, Series] = {}
        for i, spellings in enumerate(self.study.pairings, 1):
            with blaming(f"pairings[{i}]" + f", for the variant {arm.name!r}" * (arm is not self.arms[0])):
                first, second = (self._cast.agent(each.strip(), arm.rules) for each in spellings)
                if (label := f"{first.name} against {second.name}") in found:
                    raise ConfigError(f"{label} is listed twice")
            found[label] = Series(
                arm.name, arm.rules, "pairing", label, [(first, second)], arm.games, job=_PAIRING_JOB
            )
        return list(found.values())

    def _trained(self, arm: Arm, training: Training, key: str, others: Sequence[Series] = ()) -> Series:
        """Independent runs of one recipe, and every pairing of their networks."""
        with blaming(f"{key}.init"):
            init = self._cast.first_network(training.init, arm.rules)
        settings = (FINE_TUNING if init else {}) | training.settings
        with blaming(f"{key}.settings"):
            code, kind = self._cast.code(settings), self._cast.default_network(training.settings)
        label = f"retrained from {init.name}" if init else "trained from scratch"
        label += f" for {training.steps:,} steps"
        if any(other.label == label for other in others):
            label += f" ({len(others) + 1})"
        seeds = [seed_for(self.study.seed, arm.name, label, i) for i in range(training.seeds)]
        networks = [
            Network(arm.name, f"seed {i}", arm.rules, init, training.steps, seed, settings, None, code, kind)
            for i, seed in enumerate(seeds, 1)
        ]
        if training.settings:
            with blaming(f"{key}.settings"):
                networks[0].tried(init.spec if init else None)
        seatings = [(a.player, b.player) for a, b in itertools.product(networks, repeat=2)]
        each = math.ceil((training.games or 1) / len(seatings))
        return Series(arm.name, arm.rules, "trained", label, seatings, each, networks)

    def _add_training(self) -> None:
        """Training changes the score by itself, so the base rules get every recipe that a variant gets."""
        base, *variants = self.arms
        levels = {series.label: series for series in self.results[base.name]}
        recipes: list[tuple[Training, Series]] = []
        if base.training:
            recipes.append((base.training, self._trained(base, base.training, base.training_key)))
        for arm in variants:
            own = self.results[arm.name]
            self.controls |= {series: levels[series.label] for series in own if series.label in levels}
            if (training := arm.training) is None:
                continue
            own.append(self._trained(arm, training, arm.training_key))
            if not any(_alike(training, recipe) for recipe, _ in recipes):
                like = [
                    each.training for each in variants if each.training and _alike(each.training, training)
                ]
                most = {key: max(getattr(each, key) for each in like) for key in ("seeds", "games")}
                others = [series for _, series in recipes]
                control = self._trained(base, training.model_copy(update=most), arm.training_key, others)
                recipes.append((training, control))
            self.controls[own[-1]] = next(series for recipe, series in recipes if _alike(training, recipe))
        self.results[base.name] += [series for _, series in reversed(recipes)]

    def _strength(self) -> dict[Series, Series]:
        """All players meet one yardstick, except for a variant's only agent, and the yardstick itself."""
        found, section = {}, self.study.strength
        for arm in self.arms if section.enabled else ():
            with blaming("strength.against"):
                other = self._cast.agent(section.against, arm.rules)
            for series in (results := self.results[arm.name]):
                if series.members != [other] and (series.networks or len(results) > 1 or arm is self.arms[0]):
                    found[series] = series.against(other, "strength", section.games)
        return found

    def _replays(self) -> list[tuple[Series, Series]]:
        """The same deals at two seatings whose networks were trained apart."""
        if not self.subject.networks:
            return []
        games = min(REPLAYED_DEALS, self.subject.each)
        first, second = (
            self._on_base("deal", f"{self.subject.label}, {each.title}", [(each.player, each.player)], games)
            for each in self.subject.networks[:2]
        )
        return [(first, second)]

    def _add_exploiters(self) -> None:
        section, rules = self.study.exploiters, self.study.rules
        target = self._cast.agent(section.against, rules) if section.against else self.subject.seatings[0][0]
        if target.spec and target.spec.searches:
            raise ConfigError(f"{target.name} is too slow to train against: name another agent as 'against'")
        self._cast.first_network("scratch", rules)  # Asks for torch now, not after the first jobs.
        init = target if target.spec is None or target.spec.kind == "network" else None
        if section.settings.get("network") is not None:
            init = None  # A network of another kind cannot start from the target.
        code, kind = self._cast.code(section.settings), self._cast.default_network(section.settings)
        for seat in range(2):
            settings = (FINE_TUNING if init else {}) | section.settings | {"seat": seat}
            title, seed = f"exploiter as player {seat}", seed_for(self.study.seed, "exploiter", seat)
            network = Network(
                self.arms[0].name, title, rules, init, section.steps, seed, settings, target, code, kind
            )
            seating = (target, network.player) if seat else (network.player, target)
            self.exploiters.append(network)
            self.exploits.append(self._on_base("exploiter", title, [seating], section.games))
        if section.settings:
            first = init.spec if init else None
            if init and first is None:  # The study has yet to train it.
                teacher = self.subject.networks[0]
                first = teacher.tried(teacher.init.spec if teacher.init else None)
            self.exploiters[0].tried(first)

    def _add_history(self, name: str, players: Mapping[int, Player]) -> None:
        games = self.study.along_training.games
        self.along[name] = [
            (steps, self._on_base("snapshot", name, [(player, player)], games))
            for steps, player in sorted(players.items())
        ]

    @property
    def followed(self) -> Sequence[Network]:
        """The runs of the study whose snapshots play."""
        return self.subject.networks if self.study.along_training.enabled else ()

    def add_snapshots(self, files: Callable[[Network], Mapping[int, str]]) -> None:
        """Once the networks are trained: `files` gives a run's snapshots by their steps."""
        for network in self.followed:
            final = network.player
            players = {
                steps: Player(
                    f"{final.name} at step {steps}", digest(final.key, steps), file=file, code=final.code
                )
                for steps, file in files(network).items()
                if steps < network.steps
            }
            self._add_history(f"{network.title}, from {network.origin}", players | {network.steps: final})

    @property
    def networks(self) -> list[Network]:
        """Those trained by self-play."""
        return [each for series in self.series for each in series.networks]

    @property
    def series(self) -> list[Series]:
        found = [
            *itertools.chain(*self.results.values(), self.strength.values(), *self.replays, self.exploits),
            *itertools.chain(self.families.values(), *self.finalists.values()),
            *(series for points in self.along.values() for _, series in points),
            *itertools.chain(*self.pairings.values(), self.skill.values()),
        ]
        return list(dict.fromkeys(found))


def _quick_study(given: dict[str, Any], default_agents: Sequence[str]) -> tuple[Study, int]:
    """Also the most games in a job. Only several agents need their strength, to tell who leads."""
    agents, is_default = default_agents or [_QUICK_AGENT], not ("agents" in given or default_agents)
    study = read_study(QUICK, given, agents)
    keys: dict[str, Any] = {"strength": len(study.agents) > 1}
    if is_default:
        keys["games"] = _QUICK_GAMES[bool(study.rules.tactics)]
    return read_study(QUICK | keys, given, agents), _QUICK_JOB if is_default else BLOCK


def plan_for(
    source: str | os.PathLike[str] | Mapping[str, Any] | None,
    move_seconds: float | None = None,
    out: Path | None = None,
    **overrides: Any,
) -> Plan:
    """The plan of a study file or dict, or without one that of a quick answer. None overrides nothing.

    `out` is the folder in which it may have begun.
    """
    name = "study" if source is None or isinstance(source, Mapping) else os.fspath(source)
    given = {key: value for key, value in overrides.items() if value is not None}
    with going_on_with((stored := Begun.read(out)).versions):
        if source is not None:
            study, job = read_study(source, given, stored.default_agents), BLOCK
        else:
            study, job = _quick_study(given, stored.default_agents)
        with blaming(name):
            return Plan(study, Cast(move_seconds, stored), job)
