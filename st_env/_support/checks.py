"""Checking what users hand in: plain data against a model, numbers and names."""

import difflib
import operator
import re
import reprlib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
import pydantic

from ..errors import SchottenError

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 60


def brief(value: Any) -> str:
    """A value as it may be quoted in a message, however large it is."""
    try:
        return _brief.repr(value)
    except ValueError:
        return "a huge number"


def word(text: Any) -> Any:
    """A key or name in its one spelling: lower case, with single spaces and none around it."""
    return " ".join(text.lower().split()) if isinstance(text, str) else text


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def nearest(name: Any, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    options = sorted(known)
    close = difflib.get_close_matches(name[:60], options, n=1) if isinstance(name, str) else []
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(options)}"


def tidy_keys(data: Mapping[Any, Any]) -> dict[Any, Any]:
    tidy: dict[Any, Any] = {}
    for key, value in data.items():
        if word(key) in tidy:
            raise ValueError(f"the key {brief(word(key))} is given twice")
        tidy[word(key)] = value
    return tidy


def no_bool(value: Any) -> Any:
    if isinstance(value, bool | np.bool_):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


Word = pydantic.BeforeValidator(word)
Number = pydantic.BeforeValidator(no_bool)  # Bounds that are listed before it are checked outside Python.
Int = Annotated[int, Number]
Float = Annotated[float, Number, pydantic.AllowInfNan(False)]
Bool = Annotated[bool, Word]


class Model(pydantic.BaseModel):
    """Frozen, checked data. Keys are read in any letter case; an unknown one gets the nearest known."""

    model_config = pydantic.ConfigDict(frozen=True, defer_build=True)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        data = tidy_keys(data)
        for key in data:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {brief(key)}: {nearest(key, cls.model_fields)}")
        return data


def is_format(version: Any, known: int) -> bool:
    """Whether a file's `format` entry names this version, however the number is spelled."""
    if isinstance(version, str):
        return version.strip() == str(known)
    return type(version) in (int, float) and version == known


def checked[M: Model](model: type[M], data: Any, error: type[SchottenError], what: str) -> M:
    """Validate `data`, or raise `error` naming the first fault and its key. List items count from 1."""
    try:
        return model.model_validate(data)
    except pydantic.ValidationError as failure:
        fault = failure.errors(include_url=False)[0]
        where = "".join(
            f"[{part + 1}]" if isinstance(part, int) else f".{part[:60]}" for part in fault["loc"]
        )
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "model_type":
            message = "expected a table of keys and values"
        if fault["type"] not in ("value_error", "missing"):
            message = f"{message[0].lower()}{message[1:]}; got {brief(fault['input'])}"
        if fault["loc"]:  # A nested reader, such as that of rules, has named the key already.
            message = message.removeprefix(f"{fault['loc'][-1]}: ")
        raise error(": ".join(filter(None, (what, where.lstrip("."), message)))) from None


def whole_number(value: Any, name: str, least: int, most: int | None = None) -> int:
    try:
        number = operator.index(no_bool(value))
    except (TypeError, ValueError):
        number = None
    if number is None or number < least or (most is not None and number > most):
        span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise SchottenError(f"{name} must be a whole number {span}, not {brief(value)}")
    return number


def one_of(value: Any, name: str, known: tuple[str, ...] | list[str]) -> None:
    if not isinstance(value, str) or value not in known:
        raise SchottenError(f"unknown {name} {brief(value)}: {nearest(value, known)}")
