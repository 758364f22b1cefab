import signal

import pytest

# `make test` runs these a second time, with numba checking every array index.
BOUNDS = {
    *("test_proofs.py", "test_random_play.py", "test_fuzz.py", "test_positions.py", "test_views.py"),
    *("test_st1_tactics.py", "test_st1_2004.py", "test_st2_tactics.py", "test_agents.py", "test_search.py"),
}


def pytest_configure(config):
    config.addinivalue_line("markers", "bounds: also run with NUMBA_BOUNDSCHECK=1")
    # A shell starts background jobs with Ctrl-C ignored, which the programs under test would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_itemcollected(item):
    if item.path.name in BOUNDS:
        item.add_marker(pytest.mark.bounds)
