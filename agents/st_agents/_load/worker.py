"""A user's bot, inside its host process."""

import contextlib
import dataclasses
import functools
import gc
import mmap
import os
import pickle
import random
import types
from io import BufferedReader
from typing import Any, BinaryIO

import numpy as np

from st_env import Batch, Rules, SchottenError, Views
from st_env._core import layout as L

from .._outside import UserBot, private_random
from .spec import Spec


def load_kernels(rules: Rules) -> None:
    views = Batch(rules, size=1, history=True).views()
    UserBot("", rules, types.SimpleNamespace(act=lambda views: views.mask.argmax(1))).act(views)
    UserBot("", rules, types.SimpleNamespace(choose=lambda view, legal, history: legal[0])).act(views)
    _ = views.observation


class Worker:
    """Its methods are the requests of a `Host`. `place` gets the index of the view that is next."""

    def __init__(self, place: memoryview) -> None:
        self._place, self._chance = place, private_random()
        self._chance.__enter__()  # For as long as the process lives.
        self._seated = contextlib.ExitStack()

    def pack(self, spec: Spec, rules: Rules) -> Spec:
        self._seated.close()
        return dataclasses.replace(spec, batched=self._made(spec, rules, 0)._batched).packed(rules)

    def seat(self, spec: Spec, rules: Rules, seed: int, chance: int) -> tuple[bool, bool]:
        assert spec.code
        self._seated.close()
        if spec.move_seconds:
            load_kernels(rules)  # Now, and not on the bot's clock.
        spec.code.get()  # Code that runs on import may use the generators too, so it runs first.
        random.seed(chance)
        np.random.seed(chance % (1 << 32))
        self._bot = self._made(spec, rules, seed)
        self._seated.enter_context(self._bot._imports.active())  # Its threads may import between moves.
        return self._bot._batched, self._bot.needs_history

    def act(self, records: bytearray, *rest: Any) -> list[int]:
        return self._bot.act(Views(self._bot.rules, np.frombuffer(records, L.STATE), *rest)).tolist()

    def _made(self, spec: Spec, rules: Rules, seed: int) -> UserBot:
        bot = spec.at_its_best(rules, seed)
        assert isinstance(bot, UserBot)
        bot._before_move = functools.partial(self._place.__setitem__, 0)
        return bot


def serve(requests: BufferedReader, replies: BinaryIO) -> None:
    """Answer `subprocess_agent.Host`, until the input closes."""
    with open(path := pickle.load(requests), "r+b") as file:
        worker = Worker(memoryview(mmap.mmap(file.fileno(), 0)).cast("q"))
    if os.name == "posix":
        os.unlink(path)  # So that nothing is left, however the command ends.
    gc.freeze()  # Going through all that numba has imported would make the exit slow.
    while requests.peek(1):
        method, arguments = pickle.load(requests)
        try:
            reply = getattr(worker, method)(*arguments)
        except (SchottenError, KeyboardInterrupt) as error:
            reply = error
        pickle.dump(reply, replies)
        replies.flush()
