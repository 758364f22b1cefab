"""Sharing out the processor: one process on each core, and one thread in each."""

import contextlib
import functools
import sys
from collections.abc import Iterator
from typing import Any

import threadpoolctl


def cores() -> int:
    """Those that this process may use: within its affinity, and within its container's quota."""
    import joblib

    return joblib.cpu_count()


@functools.cache
def _blas() -> Any:
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Keep numpy, and torch if it is in use, to one thread: the cores are shared out by process."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(_blas().limit(limits=1))
        if hasattr(torch := sys.modules.get("torch"), "set_num_threads"):
            assert torch is not None
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        yield
