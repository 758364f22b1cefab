"""Stored playthroughs. See tests/playthrough.py for how to write them anew."""

import pytest

import st_env
from playthrough import GOLDEN, playthrough


@pytest.mark.parametrize("preset", st_env.PRESETS)
def test_the_preset_plays_as_it_did(preset):
    assert playthrough(preset).splitlines() == (GOLDEN / f"{preset}.txt").read_text().splitlines()
