from collections import Counter
from pathlib import Path

import pytest

from st_env import FileError, RulesError, scientiae_v0
from st_env._scientiae.deck import read_deck

SAMPLE = Path(__file__).parents[2] / "samples" / "scientiae-deck.csv"
HEADER = "name,kind,domain,strength,power,difficulty,points\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (path := tmp_path / "deck.csv").write_bytes(text.encode(encoding))
        return path

    return save


def test_the_shipped_deck_claims_only_the_known_facts():
    cards = read_deck(scientiae_v0.DECK)
    assert Counter(card.kind for card in cards) == {"scientist": 30, "tool": 21, "discovery": 24}
    claimed = [" | ".join(str(getattr(card, field)) for field in card.sourced.split()) for card in cards]
    assert sorted(filter(None, claimed)) == [
        "Binary code | discovery",
        "Gerhard Herzberg | scientist | 10 | self points add 1",
        "Lise Meitner | scientist | opposing strength halve",
        "Radioactivity | discovery",
        "Radium | discovery",
        "Special relativity | discovery | 12 | 5",
        "X-rays | discovery",
        "tool | matter | 3",
    ]
    for card in cards:
        assert "name" in card.sourced or card.name[:-2].lower() == f"{card.domain} {card.kind}"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ";\t,")
def test_a_deck_from_a_spreadsheet_reads_like_the_clean_one(saved, separator, encoding):
    text = SAMPLE.read_text("utf-8").replace(",", separator).replace(f"Easy{separator}", "Easy,")
    header, *rows = text.splitlines()
    for old, new in [
        ("scientist", " Scientist "),
        ("Life", "LIFE"),
        ("own", "Own "),
        ("14", "1.4E+01"),
        ("10", "10.0"),
    ]:
        rows = [row.replace(old, new) for row in rows]
    empty = separator * 8
    lines = [f"My deck, by name; 2024{empty}", "", header.upper(), *rows[:3], empty, "", *rows[3:], empty]
    assert read_deck(saved("\r\n".join(lines), encoding)) == read_deck(SAMPLE)


def test_columns_in_any_order_notes_short_rows_and_copies(saved):
    text = (
        "notes,Strength,domain,kind,name,power,difficulty,points\nmine,3,life,tool,Net\n,4,life,tool,net,-,0,"
    )
    assert [(card.name, card.strength) for card in read_deck(saved(text))] == [("Net", 3), ("net #2", 4)]


@pytest.mark.parametrize(
    "row, cause",
    [
        ("A,scientst,life,3,,,", "did you mean 'scientist'"),
        ("A,tool,,3,,,", "the domain is missing"),
        ("A,tool,life,,,,", "strength must be a whole number from 0 to 99, not empty"),
        ("A,tool,life,2.5,,,", "not '2.5'"),
        ("A,tool,life,1.000,,,", "not '1.000'"),
        ("A,discovery,life,,,100,1", "difficulty must be"),
        ("A,discovery,life,,,9,-1", "points must be"),
        ("A,discovery,life,4,,9,1", "a discovery has no strength"),
        ("A,tool,life,3,own points add 1,,", "a tool has no power"),
        ("A,scientist,life,3,own points double,,", "unknown power 'own points double'"),
        ("A,scientist,life,3,own points add 100,,", "a power's amount"),
        (",tool,life,3,,,", "a name must"),
        ("\x1b[2J,tool,life,3,,,", "printable"),
        ("A,B,discovery,life,,,9,1", "more cells than the header"),
        ('"A,tool,life,3,,,', "quotation marks"),
    ],
)
def test_a_bad_row_is_refused_with_its_number_and_cause(saved, row, cause):
    with pytest.raises(FileError, match=f"deck.csv, row 5: .*{cause}"):
        read_deck(saved(f"Title\n{HEADER}Net,tool,life,3,,,\n\n{row}\nLens,tool,life,3,,,\n"))


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no header"),
        (HEADER, "no cards"),
        (HEADER.replace("power", "powr"), "row 1: the header lacks power"),
        (f"Kind,{HEADER}", "has kind twice"),
        (f"format,{HEADER}2,Net,tool,life,3", "row 2: format 2 is unknown"),
        (HEADER + "Net,tool,life,3\n" * 201, "row 202: a deck holds at most 200"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused(saved, text, cause):
    with pytest.raises(FileError, match=cause):
        read_deck(saved(text))


def test_a_deck_must_deal_every_hand():
    with pytest.raises(RulesError, match=r"3 players need 15 cards, .* has 11"):
        scientiae_v0.env(players=3, deck=SAMPLE)
