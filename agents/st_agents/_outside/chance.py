"""Keeping other threads off the generator that a user's bot draws from."""

import contextlib
import random
import threading
from collections.abc import Callable, Iterator
from typing import Any

_spare = random.Random()
_player: int | None = None


def _by_thread(name: str) -> Callable[..., Any]:
    own, spare = getattr(random, name), getattr(_spare, name)

    def draw(*arguments: Any, **keywords: Any) -> Any:
        return (own if _player in (None, threading.get_ident()) else spare)(*arguments, **keywords)

    return draw


@contextlib.contextmanager
def private_random() -> Iterator[None]:
    """Meanwhile, the functions of `random` give every other thread another generator.

    A library's threads may draw on `random` whenever their timers fire, which would change a
    seeded bot's moves from one run to the next. Only one thread may be in here at a time.
    """
    global _player
    before = _player
    functions = {name: getattr(random, name) for name in random.__all__ if hasattr(_spare, name)}
    _player = threading.get_ident()
    vars(random).update({name: _by_thread(name) for name in functions})
    try:
        yield
    finally:
        vars(random).update(functions)
        _player = before
