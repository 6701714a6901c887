"""The server's HTTP routes. They serve the page alone, and may change with it.

Handlers are plain functions, so each runs in a thread, and the kernels release the GIL.
"""

import dataclasses
import itertools
import traceback
from pathlib import Path
from typing import Annotated, Any

import pydantic
from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from agents.arena.records import read_record
from tablanette_env import Move, Rules, TablanetteError
from tablanette_env.descriptions import GAMES

from ..catalog import AgentCatalog
from ..hints import hint
from ..session import AgentFailedError, GameSession, LiveMatch, Replay, judge_selection
from .security import SecurityMiddleware
from .sessions import NoSessionError, SessionStore, StaleTurnError

_PAGE = Path(__file__).parent / "page"
# By hand, as the types that Windows has on record are often wrong for modules
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATUS = {NoSessionError: 404, StaleTurnError: 409, AgentFailedError: 500}


class _Turn(pydantic.BaseModel, extra="forbid"):
    turn: pydantic.StrictInt


class _Choice(_Turn):
    card: str
    captured: list[str] = []

    @property
    def move(self) -> Move:
        return Move(self.card, self.captured)


class _NewMatch(pydantic.BaseModel, extra="forbid"):
    rules: dict[str, Any]
    agents: Annotated[list[str], pydantic.Field(max_length=4)]


def make_app(
    catalog: AgentCatalog, rules: Rules, seed: int | None, records: Path | None, port: int
) -> SecurityMiddleware:
    """`rules` are those that the page first offers."""
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    _explain_errors(app)
    sessions = SessionStore()
    seeds = itertools.repeat(None) if seed is None else itertools.count(seed)

    @app.get("/api/options")
    def options() -> Any:
        offered = [Rules.preset(game, players) for game in GAMES for players in (2, 3, 4)]
        tables = [dataclasses.asdict(r) | {"agents": catalog.names_for(r)} for r in offered]
        return {"rules": dataclasses.asdict(rules), "tables": tables}

    @app.post("/api/matches")
    def start(new: _NewMatch) -> Any:
        chosen = Rules.preset(**new.rules)
        LiveMatch.check_names(chosen, new.agents, catalog)
        return sessions.add(LiveMatch(chosen, new.agents, catalog, next(seeds), records)).state

    @app.post("/api/records")
    async def open_record(request: Request) -> Any:
        line = await request.body()
        return await run_in_threadpool(lambda: sessions.add(Replay(_read(line), catalog)).state)

    @app.get("/api/matches/{name}")
    async def state(name: str) -> Any:
        return sessions[name].state

    @app.post("/api/matches/{name}/move")
    def move(name: str, choice: _Choice) -> Any:
        return sessions[name].update(choice.turn, lambda each: _live_match(each).play(choice.move))

    @app.post("/api/matches/{name}/advance")
    def advance(name: str, asked: _Turn) -> Any:
        return sessions[name].update(asked.turn, lambda each: each.advance())

    @app.post("/api/matches/{name}/undo")
    def undo(name: str, asked: _Turn) -> Any:
        return sessions[name].update(asked.turn, lambda each: each.undo())

    @app.post("/api/matches/{name}/next")
    def next_deal(name: str, asked: _Turn) -> Any:
        return sessions[name].update(asked.turn, lambda each: _live_match(each).next_deal())

    @app.post("/api/matches/{name}/selection")
    def selection(name: str, choice: _Choice) -> Any:
        return judge_selection(sessions[name].view_of_mover(choice.turn), choice.move)

    @app.post("/api/matches/{name}/hint")
    def give_hint(name: str, asked: _Turn) -> Any:
        return hint(sessions[name].view_of_mover(asked.turn), sessions[name].session.model)

    @app.get("/api/matches/{name}/review")
    def review(name: str, deal: int, seat: int) -> Any:
        return sessions[name].session.review(deal, seat)

    files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}

    @app.get("/{name:path}")
    def page(name: str) -> Response:
        if (path := files.get(name or "index.html")) is None:
            raise HTTPException(404, "There is nothing at this address.")
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix])

    return SecurityMiddleware(app, port)


def _read(line: bytes) -> Any:
    try:
        return read_record(line)
    except TablanetteError as error:
        raise TablanetteError(f"That record cannot be opened. {error}") from None


def _live_match(session: GameSession) -> LiveMatch:
    if not isinstance(session, LiveMatch):
        raise TablanetteError("A record can only be stepped through.")
    return session


def _explain_errors(app: FastAPI) -> None:
    def answer(status: int, reason: str) -> JSONResponse:
        return JSONResponse({"error": reason.encode(errors="replace").decode()}, status)

    @app.exception_handler(TablanetteError)
    def refused(_: Request, error: TablanetteError) -> JSONResponse:
        if isinstance(error, AgentFailedError):
            traceback.print_exception(error.__cause__)
        return answer(_STATUS.get(type(error), 400), str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        problem = error.errors()[0]
        return answer(400, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}.")

    @app.exception_handler(HTTPException)
    def misdirected(_: Request, error: HTTPException) -> JSONResponse:
        return answer(error.status_code, error.detail)
