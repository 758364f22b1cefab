"""A language model as a bot, through any endpoint that speaks OpenAI's chat completions.

    export OPENAI_BASE_URL=http://127.0.0.1:8000/v1 LLM_MODEL=my-model   # and OPENAI_API_KEY, if it needs one
    schotten rate examples/llm_bot.py:Bot --adaptive --concurrency 16 --out runs/my-model

Give each model a folder of its own, since a folder cannot tell them apart by these variables. The bot never
makes a move that the model did not choose. If the model keeps naming no legal move, or the service stays
down, that is a fault: the command stops, and goes on from its folder when you give it again.
"""

import http.client
import json
import os
import re
import time
import urllib.error
import urllib.request

from st_env import render

ANSWERS = 3  # That the model may give for one move.
PAUSES, TIMEOUT = (0.25, 1, 2, 4, 8, 16), 300  # Seconds, before each new try and for an answer.
PASSING = (408, 409, 429)  # With 500 and above, the statuses after which asking again can help.


def move_in(answer: str, legal: list[str]) -> str | None:
    """The one legal move on the answer's last line, whatever its letter case and decoration."""
    last = (answer.strip().strip("`").strip().splitlines() or [""])[-1]
    named = [
        move for move in legal if re.search(rf"(?<![\w@]){re.escape(move)}(?![\w@])", last, re.IGNORECASE)
    ]
    return named[0] if len(named) == 1 else None


class Bot:
    def __init__(self) -> None:
        self.url = os.environ["OPENAI_BASE_URL"].rstrip("/") + "/chat/completions"
        self.model, self.headers = os.environ["LLM_MODEL"], {"Content-Type": "application/json"}
        if key := os.environ.get("OPENAI_API_KEY"):
            self.headers["Authorization"] = f"Bearer {key}"

    def complete(self, messages: list[dict]) -> str:
        body, pauses = json.dumps({"model": self.model, "messages": messages}).encode(), list(PAUSES)
        while True:
            try:
                request = urllib.request.Request(self.url, body, self.headers)
                with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
                    return json.load(response)["choices"][0]["message"]["content"] or ""
            except (OSError, ValueError, LookupError, http.client.HTTPException) as error:
                status = error.code if isinstance(error, urllib.error.HTTPError) else 500
                if not pauses or (status < 500 and status not in PASSING):
                    raise
            time.sleep(pauses.pop(0))

    def choose(self, view: dict, legal: list[str]) -> str:
        messages = [{"role": "user", "content": render.prompt(view)}]
        for _ in range(ANSWERS):
            answer = self.complete(messages)
            if move := move_in(answer, legal):
                return move
            again = f"Your last line must be exactly one of these moves: {', '.join(legal)}"
            messages += [{"role": "assistant", "content": answer}, {"role": "user", "content": again}]
        raise ValueError(
            f"the model named no legal move in {ANSWERS} answers; the last was {answer[-200:]!r}"
        )
