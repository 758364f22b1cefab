"""The process of a `SharedHost`. Each move is made on a thread of its own."""

import gc
import os
import pickle
import threading
from io import BufferedReader
from typing import Any, BinaryIO

import numpy as np

from st_env import Rules, SchottenError, Views
from st_env._core import layout as L

from .._code import NO_IMPORTS
from .._outside import UserBot
from .spec import Spec
from .worker import load_kernels


def serve(requests: BufferedReader, replies: BinaryIO) -> None:
    bots: dict[int, UserBot] = {}
    replying = threading.Lock()

    def seat(instance: int, spec: Spec, rules: Rules, dropped: list[int]) -> bool:
        if not bots:
            load_kernels(rules)
        bot = spec.at_its_best(rules)
        assert isinstance(bot, UserBot)
        bot._imports.activate_for_good()
        bot._imports, bots[instance] = NO_IMPORTS, bot
        for each in dropped:
            bots.pop(each, None)
        return bot.needs_history

    def act(instance: int, records: bytearray, *rest: Any) -> list[int]:
        bot = bots[instance]
        return bot.act(Views(bot.rules, np.frombuffer(records, L.STATE), *rest)).tolist()

    def answer(ticket: int, method: str, *arguments: Any) -> None:
        reply: Any
        try:
            reply = seat(*arguments) if method == "seat" else act(*arguments)
        except SchottenError as error:
            reply = error
        except BaseException:
            os._exit(1)  # Its move would be awaited for ever.
        with replying:
            pickle.dump((ticket, reply), replies)
            replies.flush()

    gc.freeze()
    while requests.peek(1):
        request = pickle.load(requests)
        if request[1] == "seat":
            answer(*request)
        else:
            threading.Thread(target=answer, args=request, daemon=True).start()
