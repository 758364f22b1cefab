"""The stored formats, as people and their editors save them."""

import os
import re
from pathlib import Path

import pytest

import st_env
from compose import hand, sides
from st_env._support import files as _files

SAMPLES = Path(__file__).parents[2] / "samples"
READERS = {
    "rules.toml": st_env.rules,
    "position.json": lambda path: st_env.Game.from_position(_files.read_json(path)).position(),
    "view.json": lambda path: st_env.Game.from_view(_files.read_json(path), seed=0).position(),
    "record.json": lambda path: st_env.Game.from_record(_files.read_json(path)).record(),
}
SAVED_AS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "UTF-16 without BOM": lambda text: text.encode("utf-16-le"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "Windows-1252 with hard spaces": lambda text: text.replace(" ", "\xa0").encode("cp1252"),
    "upper case": lambda text: re.sub(r"\b(?!true|false|null)\w+", lambda m: m[0].upper(), text).encode(),
    "lower case": lambda text: text.lower().encode(),
    "spaces": lambda text: re.sub(r'"(.*?)"', r'" \1  "', text).replace("\n", " \t\n\n  ").encode(),
}


def test_the_sample_rules():
    wall = ["3 high/3 run", "2 any/4 low", "3 low/3 colour"]
    expected = st_env.rules("st2", wall=wall, damaged_to_win=2, retreat=False, tactics=["spy", "explode"])
    assert st_env.rules(SAMPLES / "rules.toml") == expected


def test_the_sample_position():
    data = _files.read_json(SAMPLES / "position.json")
    game = st_env.Game.from_position(data)
    assert game.position() == data
    assert game.legal_moves() == ["to 1", "to 3"]


def test_the_sample_view():
    data = _files.read_json(SAMPLES / "view.json")
    game = st_env.Game.from_view(data, seed=0)
    assert game.view(0) == data
    assert (hand(game, 0), sides(game, 4)) == ({"R11", "G0", "B3", "B4", "Y7", "P2"}, "R10 / G5")


def test_the_sample_record():
    data = _files.read_json(SAMPLES / "record.json")
    game = st_env.Game.from_record(data)
    assert (game.record(), game.outcome) == (data, (0, "adjacent"))


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", READERS)
def test_a_file_reads_the_same_however_it_was_saved(name, form, tmp_path):
    (tmp_path / name).write_bytes(SAVED_AS[form]((SAMPLES / name).read_text()))
    assert READERS[name](tmp_path / name) == READERS[name](SAMPLES / name)


@pytest.mark.parametrize(
    "text",
    [
        'preset = "st2"\nretreat = False  # as Python spells it',
        'seed = 3\n[rules]\npreset = "st2"\nretreat = false',
        'rules = {preset = "st2", retreat = "no"}',
        "# " + "a. " * 10 + "." * 70 + '\npreset = "st2"\nretreat = false',
    ],
)
def test_other_ways_to_write_rules(text, tmp_path):
    (tmp_path / "Rules.TOML").write_text(text)
    assert st_env.rules(str(tmp_path / "Rules.TOML"), cauldrons=1) == st_env.rules(
        "st2", retreat=False, cauldrons=1
    )


@pytest.mark.parametrize(
    "name, content, cause",
    [
        pytest.param("rules.toml", b"", "'preset' is missing", id="empty"),
        pytest.param(
            "rules.toml", b'preset = "st2"\ncauldron = 1', "did you mean 'cauldrons'", id="unknown key"
        ),
        pytest.param("rules.toml", b'preset = "st2"\nPreset = "st1"', "given twice", id="key twice"),
        pytest.param("rules.toml", b'format = 2\npreset = "st2"', "format 2 is unknown", id="newer format"),
        pytest.param("rules.toml", b"preset = st2", "not valid TOML.*line 1", id="bad TOML"),
        pytest.param("rules.toml", b"#" * (2**20 + 1), "limit of 1 MiB", id="too large"),
        pytest.param("rules.toml", b"a = " + b"[" * 10**5, "limit of 16 levels", id="deep array"),
        pytest.param("rules.toml", b"a." * 10**5 + b"a = 1", "limit of 16 levels", id="dotted key"),
        pytest.param("position.json", b"", "not valid JSON", id="empty JSON"),
        pytest.param("position.json", b'{"player": 0, "player": 1}', "given twice", id="JSON key twice"),
        pytest.param("position.json", b"[" * 18 + b"]" * 18, "limit of 16 levels", id="just too deep"),
        pytest.param("position.json", b"[" * 10**6, "limit of 16 levels", id="far too deep"),
        pytest.param("position.json", b"9" * 10**6, "not valid JSON", id="huge number"),
        pytest.param("position.json", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file", id="binary"),
    ],
)
def test_a_bad_file_is_refused_by_name(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(st_env.SchottenError, match=f"{name}.*{cause}"):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize("form", ["[{}]", "[[{}]]", "x = {{{} = 1}}", '"=".{} = 1'])
@pytest.mark.parametrize("part", ["a", '"a#"', " 'a' "])
def test_a_long_dotted_key_never_reaches_the_parser(form, part, monkeypatch):
    """Its time is quadratic in the length of the key."""
    monkeypatch.setattr(_files.tomllib, "loads", lambda text: pytest.fail("parsed"))
    with pytest.raises(st_env.FileError, match="limit of 16 levels"):
        _files.parse_toml(form.format(".".join([part] * 50)), "rules")


@pytest.mark.parametrize("name", ["missing.toml", "", "nul\0.toml"], ids=["missing", "folder", "bad name"])
def test_a_path_that_cannot_be_read(name, tmp_path):
    with pytest.raises(st_env.FileError, match="cannot read"):
        st_env.rules(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "new" / "game.json"
    _files.write_atomically(path, "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(st_env.FileError, match="No space left"):
        _files.write_atomically(path, "new")
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("text", ["", "{}", "x = 1 # é", "Ångström ½", "# € “q”", '<meta charset="koi8-r">ö'])
def test_short_texts_are_never_taken_for_another_encoding(text, encoding):
    assert _files.decode(text.encode(encoding), "a file") == text
