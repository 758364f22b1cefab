"""Reading files as people save them, within limits, and writing them so that a crash loses nothing."""

import codecs
import contextlib
import json
import os
import re
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import FileError

MAX_BYTES = 1 << 20
MAX_DEPTH = 16

# What editors and web pages leave in place of a space or a line end.
_STRAY = {0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None}
_KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY_PART})[ \t]*+){{{MAX_DEPTH}}}")
# Texts and comments come first, so that no word inside one is taken for a value.
_BOOLEAN = re.compile(
    r'"""(?:[^\\]|\\.)*?(?:"{3,5}|\Z)|'
    r"'''.*?(?:'{3,5}|\Z)|"
    r"""#[^\n]*+|"(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|"""
    r"(?P<word>(?<![\w.-])(?:true|false)(?=[ \t]*+(?:[,\]}#\n]|\Z)))",
    re.IGNORECASE | re.DOTALL,
)

_EMPTY = (
    b"",
    codecs.BOM_UTF8,
    codecs.BOM_UTF16_LE,
    codecs.BOM_UTF16_BE,
    codecs.BOM_UTF32_LE,
    codecs.BOM_UTF32_BE,
)
_WAITS = (0.02, 0.1, 0.4, 1.5)  # Seconds between tries to replace a file.


def decode(data: bytes, name: str, limit: int = MAX_BYTES) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, with plain line ends."""
    if len(data) > limit:
        raise FileError(f"{name} is larger than the limit of {limit >> 20} MiB")
    if data in _EMPTY:
        return ""
    from bs4 import UnicodeDammit

    # Encodings are tried in a fixed order. A statistical detector misreads short files, even in UTF-8.
    read = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "cp1252"])
    if (text := read.unicode_markup) is None or read.contains_replacement_characters or "\0" in text:
        raise FileError(f"{name} is not a text file")
    return re.sub("\r\n?", "\n", text).translate(_STRAY).rstrip("\x1a")


def encodable(text: str) -> str:
    """A file's name may hold bytes that are no UTF-8. They are spelled out, so that it can be written."""
    return text.encode(errors="backslashreplace").decode()


def read_text(path: str | os.PathLike[str], limit: int = MAX_BYTES) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise FileError(f"cannot read {str(path)!r}: no file can have that name") from None
    return decode(data, str(path), limit)


def _parse(parser: Callable[[str], Any], text: str, name: str, language: str) -> Any:
    too_deep = FileError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        data = parser(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise FileError(f"{name} is not valid {language}: {error}") from None
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        nested = [
            each.values() if isinstance(each, dict) else each
            for each in level
            if isinstance(each, dict | list)
        ]
        level = [item for items in nested for item in items]
    if level:
        raise too_deep
    return data


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key[:60]!r} is given twice")
        data[key] = value
    return data


def parse_json(text: str, name: str) -> Any:
    return _parse(lambda source: json.loads(source, object_pairs_hook=_unique), text, name, "JSON")


def parse_toml(text: str, name: str) -> dict[str, Any]:
    # The parser takes time quadratic in the parts of a dotted key.
    if _LONG_KEY.search(text):
        raise FileError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels")
    # TOML spells its booleans in lower case only; people do not.
    text = _BOOLEAN.sub(lambda match: match[0].lower() if match["word"] else match[0], text)
    return _parse(tomllib.loads, text, name, "TOML")


def read_json(path: str | os.PathLike[str]) -> Any:
    return parse_json(read_text(path), str(path))


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    return parse_toml(read_text(path), str(path))


def replace_file(source: Path, target: Path) -> None:
    """Windows refuses while any program has the target open, as a virus scanner does for a moment."""
    for seconds in _WAITS:
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(seconds)
    os.replace(source, target)


def write_atomically(path: str | os.PathLike[str], data: bytes | str) -> None:
    """Replace a file in one step: after a crash or a full disk it is whole, either old or new."""
    target = Path(path)
    partial = target.parent / f".{target.name}.{os.getpid()}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(partial, "wb") as file:
            file.write(encodable(data).encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        replace_file(partial, target)
    except OSError as error:
        raise FileError(f"cannot write {target}: {error.strerror}") from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()
