"""Sharing out the processor: one process on each core, and one thread in each."""

import contextlib
import os
import sys
from collections.abc import Iterator


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Keep torch, if it is in use, to one thread: the cores are shared out by process."""
    if not hasattr(torch := sys.modules.get("torch"), "set_num_threads"):
        yield
        return
    assert torch is not None
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
