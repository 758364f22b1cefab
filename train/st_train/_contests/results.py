"""What the results of all contests share, and how a contest ends early."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any

from st_agents._load import Spec, with_version
from st_env import Rules, SchottenError
from st_env.pickles import pickled_in

from .._engine import Failure
from .._jobs import provenance
from .._migrations import pickled_result
from .._stats import Interval

RESULTS_FORMAT = 1


@pickled_in("st_train")
class ByAgent[V](dict[str, V]):
    """Its keys are agents' names with their versions. As everywhere, `ppo` stands for the latest."""

    def __missing__(self, name: str) -> V:
        if not isinstance(name, str) or (versioned := with_version(name)) not in self:
            raise KeyError(name)
        return self[versioned]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Signed:
    """What every result says of its making.

    - `version` is that of this program, which fixes the built-in bots.
    - `hashes` has, for each agent, the SHA-256 of its weights, its source file or the files that its command
      names, and then of the modules and data files that it depends on. A class or object has a hash of its
      code and state.
    - `faults` counts the games that each agent forfeited.

    A command's `--json` has a result's fields, `format` (1) and `finished`. That is false after Ctrl-C,
    SIGTERM, a bot's fault or the loss of the workers, which all leave the results so far.
    """

    version: str | None = dataclasses.field(default=None, compare=False)
    hashes: dict[str, dict[str, str]] = dataclasses.field(default_factory=dict, compare=False)
    faults: dict[str, int] = dataclasses.field(default_factory=dict, hash=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickled_result(state))

    def to_dict(self) -> dict[str, Any]:
        """As plain JSON data."""
        return {"format": RESULTS_FORMAT, **plain(self)}


def signature(agents: Sequence[Spec], faults: Counter[int]) -> dict[str, Any]:
    """The fields of `Signed`, from the faults of each agent's number."""
    by_name = Counter(agents[number].name for number in faults.elements())
    made = provenance(agents)
    return made | {"hashes": ByAgent(made["hashes"]), "faults": dict(by_name)}


class Unfinished(SchottenError):
    """A user's bot raised, crashed, was late or played an illegal move, or the workers or the disk failed.

    `results` holds what had been measured, or None if nothing had. `failures` has a `message`, the
    `record` of the game and any `traceback`, for each time that a bot failed. `is_complete` says that all
    games were played, and only a file could not be written.
    """

    is_complete = False

    def __init__(self, message: str, results: Any = None, failures: Sequence[Failure] = ()) -> None:
        super().__init__(message)
        self.results, self.failures = results, tuple(failures)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the results so far."""

    def __init__(self, results: Any = None) -> None:
        super().__init__()
        self.results = results


def plain(value: Any) -> Any:
    """Results as plain JSON data, without the fields that their `repr` leaves out."""
    if isinstance(value, Rules):
        return value.to_dict()
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    elif hasattr(value, "_asdict") and not isinstance(value, Interval):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    return [plain(each) for each in value] if isinstance(value, tuple | list) else value
