"""The table in a browser: its files, and the requests that the page makes. Needs the `web` extra.

- A request chooses from the lists made at the start, or from the saved files, and never names a path, module
  or seed.
- The other hand and the record are sent only once the game is over, and a match's seed only once the match
  is.
- A move quotes the state that it was made in, so a double click or an old tab plays nothing.
"""

import asyncio
import contextlib
import json
import socket
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from pydantic import Field
from starlette.requests import ClientDisconnect

from st_env import SchottenError
from st_env._support import MAX_BYTES, Int, Model, checked, decode, parse_json

from ..open_game import OpenGame
from ..records import from_record
from .guard import EVERY_ADDRESS, HEADERS, objection
from .lobby import Lobby
from .table import Refusal

HOST, PORT = "127.0.0.1", 8642
_STATIC = Path(__file__).with_name("static")
# Spelled out because Windows may have scripts down as plain text, which browsers will not run.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_WAIT_SECONDS, _POLL_SECONDS = 1.0, 0.003


class _NewGame(Model):
    game: str
    opponent: str
    seat: Annotated[Int, Field(ge=0, le=1)] = 0
    rounds: Int | None = None


class _GoOn(Model):
    opponent: str | None = None  # For a game whose own is not known, or not on offer.


class _Seen(Model):
    version: Int


class _Move(_Seen):
    move: str


async def _body(request: Request) -> bytes:
    data = bytearray()
    try:
        async for chunk in request.stream():
            data += chunk
            if len(data) > MAX_BYTES:
                raise Refusal(413, f"the upload is larger than the limit of {MAX_BYTES >> 20} MiB")
    except ClientDisconnect:
        raise Refusal(400, "the request was cut short") from None
    return bytes(data)


Body = Annotated[bytes, Depends(_body)]


def _read[M: Model](model: type[M], body: bytes) -> M:
    return checked(model, parse_json(decode(body, "the request"), "the request"), SchottenError, "request")


def _refused(status: int, message: str) -> Response:
    return Response(json.dumps({"error": message}), status, media_type="application/json")


def make_app(lobby: Lobby, host: str = HOST) -> FastAPI:
    app = FastAPI(openapi_url=None)
    files = {path.name: path.read_bytes() for path in _STATIC.iterdir() if path.suffix in _TYPES}

    @app.middleware("http")
    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        cause = objection(request.headers, host)
        response = _refused(403, cause) if cause else await proceed(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(SchottenError)
    async def bad_input(request: Request, error: SchottenError) -> Response:
        return _refused(error.status if isinstance(error, Refusal) else 400, str(error))

    @app.exception_handler(RequestValidationError)
    async def bad_query(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return _refused(400, f"{fault['loc'][-1]}: {fault['msg']}")

    @app.get("/api/offer")
    async def offer() -> dict[str, Any]:
        return lobby.offer()

    @app.post("/api/tables")
    def new_game(body: Body) -> dict[str, Any]:
        wish = _read(_NewGame, body)
        return lobby.open(wish.game, wish.opponent, wish.seat, wish.rounds).state()

    @app.get("/api/tables/{key}")
    async def state(key: str, wait: bool = False) -> dict[str, Any]:
        """With `wait`, the answer is held back a little while the opponent is thinking."""
        table, deadline = lobby.table(key), time.monotonic() + _WAIT_SECONDS
        while wait and table.thinking and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        return await run_in_threadpool(table.state)

    @app.post("/api/tables/{key}/leave")
    def leave(key: str) -> dict[str, Any]:
        lobby.leave(key)
        return {}

    @app.post("/api/tables/{key}/move")
    def move(key: str, body: Body) -> dict[str, Any]:
        asked = _read(_Move, body)
        return lobby.table(key).change(asked.version, lambda open_game: open_game.play(asked.move))

    @app.post("/api/tables/{key}/undo")
    def undo(key: str, body: Body) -> dict[str, Any]:
        return lobby.table(key).change(_read(_Seen, body).version, OpenGame.undo)

    @app.post("/api/tables/{key}/next")
    def next_game(key: str, body: Body) -> dict[str, Any]:
        return lobby.table(key).change(_read(_Seen, body).version, OpenGame.next_game)

    @app.post("/api/tables/{key}/retry")
    def retry(key: str, body: Body) -> dict[str, Any]:
        """Ask an opponent that failed for its move again."""
        return lobby.table(key).change(_read(_Seen, body).version, lambda open_game: None)

    @app.post("/api/tables/{key}/hint")
    def hint(key: str, body: Body) -> dict[str, Any]:
        return lobby.table(key).hint(_read(_Seen, body).version)

    @app.get("/api/tables/{key}/record")
    def record(key: str) -> dict[str, Any]:
        return lobby.table(key).record()

    @app.get("/api/tables/{key}/review")
    def review(key: str, game: int | None = None) -> dict[str, Any]:
        return lobby.review_table(key, game)

    @app.get("/api/saved")
    def saved_games() -> dict[str, Any]:
        return lobby.saved_games()

    @app.post("/api/saved/{name}")
    def go_on(name: str, body: Body) -> dict[str, Any]:
        return lobby.go_on(name, _read(_GoOn, body).opponent).state()

    @app.get("/api/saved/{name}/review")
    def review_saved(name: str, game: int = 1) -> dict[str, Any]:
        return lobby.review_saved(name, game)

    @app.post("/api/review")
    def review_upload(body: Body, game: int = 1) -> dict[str, Any]:
        return lobby.review_upload(from_record(parse_json(decode(body, "the file"), "the file")), game)

    @app.get("/")
    @app.get("/{name}")
    async def file(request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in files:
            return _refused(404, "there is no such page")
        return Response(files[name], media_type=_TYPES[Path(name).suffix])

    return app


def listen(host: str | None, port: int | None) -> tuple[socket.socket, str]:
    """A listening socket and its address. Without a `port`, any free one does if the usual is taken."""
    host = host or HOST
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, PORT if port is None else port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        if port is None:
            return listen(host, 0)
        cause = (getattr(error, "strerror", None) or "that is no address").partition(" (while")[0]
        raise SchottenError(f"cannot listen on {host}{f', port {port}' if port else ''}: {cause}") from None
    # Accepted sockets inherit this. Without it every answer waits 40 ms between its head and body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    name = "localhost" if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
    return listener, f"http://{name}:{listener.getsockname()[1]}/"


def make_server(lobby: Lobby, host: str | None = None) -> uvicorn.Server:
    app = make_app(lobby, host or HOST)
    return uvicorn.Server(
        uvicorn.Config(app, log_level="warning", proxy_headers=False, ws="none", timeout_graceful_shutdown=2)
    )


def serve(lobby: Lobby, listener: socket.socket, host: str | None) -> None:
    """Answer requests until Ctrl-C."""
    with contextlib.suppress(KeyboardInterrupt):
        make_server(lobby, host).run([listener])
