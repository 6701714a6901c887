"""The routes. They serve the page alone, and may change with it.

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

from ..cast import Cast
from ..hints import hint
from ..selection import judge_selection
from ..sitting import AgentFailedError, Contest, Replay, Sitting
from .guard import Guard
from .tables import NoTableError, StaleError, Tables

_PAGE = Path(__file__).parent / "page"
# By hand, as the types that Windows has on record are often wrong for modules
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATUS = {NoTableError: 404, StaleError: 409, AgentFailedError: 500}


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


def make_app(cast: Cast, rules: Rules, seed: int | None, records: Path | None, port: int) -> Guard:
    """`rules` are those that the page first offers."""
    app = FastAPI(docs_url=None, redoc_url=None, openapi_url=None)
    _explain_errors(app)
    tables, seeds = Tables(), itertools.repeat(None) if seed is None else itertools.count(seed)

    @app.get("/api/options")
    def options() -> Any:
        offered = [Rules.preset(game, players) for game in GAMES for players in (2, 3, 4)]
        return {
            "rules": dataclasses.asdict(rules),
            "tables": [dataclasses.asdict(each) | {"agents": cast.able(each)} for each in offered],
        }

    @app.post("/api/matches")
    def start(new: _NewMatch) -> Any:
        chosen = Rules.preset(**new.rules)
        Contest.check_names(chosen, new.agents, cast)
        return tables.add(Contest(chosen, new.agents, cast, next(seeds), records)).state

    @app.post("/api/records")
    async def open_record(request: Request) -> Any:
        line = await request.body()
        return await run_in_threadpool(lambda: tables.add(Replay(_read(line), cast)).state)

    @app.get("/api/matches/{name}")
    async def state(name: str) -> Any:
        return tables[name].state

    @app.post("/api/matches/{name}/move")
    def move(name: str, choice: _Choice) -> Any:
        with tables[name].changing(choice.turn) as sitting:
            _contest(sitting).play(choice.move)
        return tables[name].state

    @app.post("/api/matches/{name}/advance")
    def advance(name: str, asked: _Turn) -> Any:
        with tables[name].changing(asked.turn) as sitting:
            sitting.advance()
        return tables[name].state

    @app.post("/api/matches/{name}/undo")
    def undo(name: str, asked: _Turn) -> Any:
        with tables[name].changing(asked.turn) as sitting:
            sitting.undo()
        return tables[name].state

    @app.post("/api/matches/{name}/next")
    def next_deal(name: str, asked: _Turn) -> Any:
        with tables[name].changing(asked.turn) as sitting:
            _contest(sitting).next_deal()
        return tables[name].state

    @app.post("/api/matches/{name}/selection")
    def selection(name: str, choice: _Choice) -> Any:
        with tables[name].at(choice.turn) as sitting:
            view = sitting.view_of_mover()
        return judge_selection(view, choice.move)

    @app.post("/api/matches/{name}/hint")
    def give_hint(name: str, asked: _Turn) -> Any:
        with tables[name].at(asked.turn) as sitting:
            view = sitting.view_of_mover()
        return hint(view, sitting.model)

    @app.get("/api/matches/{name}/review")
    def review(name: str, deal: int, seat: int) -> Any:
        return tables[name].sitting.review(deal, seat)

    files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}

    @app.get("/{name:path}")
    def page(name: str) -> Response:
        if (path := files.get(name or "index.html")) is None:
            raise HTTPException(404, "There is nothing at this address.")
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix])

    return Guard(app, port)


def _read(line: bytes) -> Any:
    try:
        return read_record(line)
    except TablanetteError as error:
        raise TablanetteError(f"That record cannot be opened. {error}") from None


def _contest(sitting: Sitting) -> Contest:
    if not isinstance(sitting, Contest):
        raise TablanetteError("A record can only be stepped through.")
    return sitting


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
