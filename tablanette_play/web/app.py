"""The server's HTTP routes. They serve the page alone, and may change with it.

Handlers are plain functions, so each runs in a thread, and the kernels release the GIL.
"""

import itertools
import json
import re
import secrets
import traceback
from pathlib import Path
from typing import Annotated, Any

import pydantic
from fastapi import FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from tablanette_env import Move, Rules, TablanetteError
from tablanette_env.errors import whole_number
from tablanette_env.game.descriptions import GAMES
from tablanette_env.game.rules import GAME_NAMES, beyond_name, game_title
from tablanette_env.game.short_games import FULL_GAME, SHORT_GAMES, SHORT_RULES

from ..agent_choices import disagreements, explain_choice
from ..catalog import AgentCatalog, AgentFailedError
from ..hints import hint
from ..live_match import LiveMatch
from ..match_file import MatchChangedError, read_match
from ..match_folder import read_deal
from ..rules_text import house_rules, how_to_play
from ..selection import judge_selection
from ..session import GameSession, Replay, pick_deal
from .match_list import damaged_files, match_list
from .security import SecurityMiddleware
from .sessions import NoSessionError, SessionStore, StaleTurnError
from .warm_up import compile_progress

_PAGE = Path(__file__).parent / "page"
# By hand, as the types that Windows has on record are often wrong for modules
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_IS_A_MATCH = re.compile(rb'"format"\s*:\s*"tablanette-match"')
_HIGHEST_TARGET = 10_000
_STATUS = {NoSessionError: 404, StaleTurnError: 409, MatchChangedError: 409, AgentFailedError: 500}


class _Turn(pydantic.BaseModel, extra="forbid"):
    turn: pydantic.StrictInt


class _Choice(_Turn):
    card: str
    captured: list[str] = []

    @property
    def move(self) -> Move:
        return Move(self.card, self.captured)


class _Seek(_Turn):
    moves: pydantic.StrictInt


class _Position(pydantic.BaseModel, extra="forbid"):
    deal: pydantic.StrictInt
    move: pydantic.StrictInt


class _Rules(pydantic.BaseModel, extra="forbid"):
    rules: dict[str, Any]

    @property
    def chosen(self) -> Rules:
        """`Rules` takes any positive target, which an experiment may want and no player does."""
        if "target" in self.rules:
            whole_number("The match's target", self.rules["target"], 1, _HIGHEST_TARGET)
        return Rules.preset(**self.rules)


class _NewMatch(_Rules):
    agents: Annotated[list[str], pydantic.Field(max_length=4)]


class _EscapedJSON(JSONResponse):
    """A file's name need not be valid Unicode."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False, separators=(",", ":")).encode()


def make_app(
    catalog: AgentCatalog, rules: Rules, seed: int | None, records: Path | None, port: int
) -> SecurityMiddleware:
    """`rules` are those that the page first offers."""
    app = FastAPI(
        docs_url=None, redoc_url=None, openapi_url=None, default_response_class=_EscapedJSON
    )
    _explain_errors(app)
    sessions = SessionStore(catalog, records)
    progress = compile_progress()
    seeds = itertools.repeat(None) if seed is None else itertools.count(seed)

    @app.get("/api/options")
    def options() -> Any:
        offered = [Rules.preset(name, n) for name, game in GAMES.items() for n in game.batch_sizes]
        offered += map(Rules.preset, SHORT_GAMES)
        tables = [_as_form(r) | {"agents": catalog.names_for(r)} for r in offered]
        return {
            "rules": _as_form(rules),
            "games": {name: game_title(name) for name in GAME_NAMES},
            "tables": tables,
            "named": catalog.named,
            "labels": catalog.labels,
            "folder": records and str(records.absolute()),
        }

    @app.get("/api/progress")
    async def report_progress() -> Any:
        return progress.report()

    @app.post("/api/rules")
    def explain_rules(asked: _Rules) -> Any:
        chosen = asked.chosen
        return {"house_rules": house_rules(chosen), "how_to_play": how_to_play(chosen)}

    @app.get("/api/matches")
    def list_matches(most: Annotated[int, Query(ge=1)] = 20) -> Any:
        return _EscapedJSON(match_list(sessions, most))

    @app.get("/api/damaged")
    def list_damaged() -> Any:
        return damaged_files(sessions)

    @app.post("/api/matches")
    def start(new: _NewMatch) -> Any:
        chosen = new.chosen
        LiveMatch.check_names(chosen, new.agents, catalog)
        return sessions.add(
            LiveMatch.start(chosen, new.agents, catalog, next(seeds), records)
        ).state

    @app.post("/api/records")
    async def open_record(
        request: Request, deal: Annotated[int, Query(ge=1)] = 1, has_next: bool = False
    ) -> Any:
        """The body is a whole saved match, or the line of that deal in a file of records."""
        content = await request.body()
        return await run_in_threadpool(
            lambda: sessions.add(_replay(content, deal, has_next, catalog)).state
        )

    @app.get("/api/matches/{name}")
    def state(name: str) -> Any:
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

    @app.post("/api/matches/{name}/seek")
    def seek(name: str, asked: _Seek) -> Any:
        return sessions[name].update(asked.turn, lambda each: each.seek(asked.moves))

    @app.post("/api/matches/{name}/next")
    def next_deal(name: str, asked: _Turn) -> Any:
        return sessions[name].update(asked.turn, lambda each: _live_match(each).next_deal())

    @app.post("/api/matches/{name}/selection")
    def selection(name: str, choice: _Choice) -> Any:
        return judge_selection(sessions[name].view_of_mover(choice.turn), choice.move)

    @app.post("/api/matches/{name}/hint")
    def give_hint(name: str, asked: _Turn) -> Any:
        return hint(sessions[name].view_of_mover(asked.turn), sessions[name].session.judge)

    @app.get("/api/matches/{name}/review")
    def review(name: str, deal: int, seat: int) -> Any:
        return sessions[name].session.review(deal, seat)

    @app.post("/api/matches/{name}/explanation")
    def explain(name: str, asked: _Position) -> Any:
        with sessions[name].locked() as session:
            if asked.deal != session.deal_number:
                raise StaleTurnError(f"The match has moved on to deal {session.deal_number}.")
            played = session.played
            (view, chosen) = session.position(asked.move)
        return explain_choice(played, asked.move, view, chosen, catalog)

    @app.get("/api/matches/{name}/disagreements")
    def compare(name: str, deal: int, first: str, second: str) -> Any:
        return disagreements(sessions[name].session.finished_deal(deal), (first, second), catalog)

    files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}

    @app.get("/{name:path}")
    def page(name: str) -> Response:
        if (path := files.get(name or "index.html")) is None:
            raise HTTPException(404, "There is nothing at this address.")
        return Response(path.read_bytes(), media_type=_TYPES[path.suffix])

    return SecurityMiddleware(app, port)


def _as_form(rules: Rules) -> dict[str, Any]:
    """With the house rules that can be chosen at its table alone. None is an empty field."""
    defaults = dict(GAMES[rules.game].house_rules)
    if (rules.name, rules.players) == (FULL_GAME, 2):
        defaults |= {"pack": None, "batch": rules.batch_sizes[0]}
    elif rules.game == FULL_GAME:
        idle = (*SHORT_RULES, "show_bottom") if rules.undealt else SHORT_RULES
        defaults = {name: value for name, value in defaults.items() if name not in idle}
    return {"game": rules.name, "players": rules.players} | defaults | beyond_name(rules)


def _replay(content: bytes, deal: int, has_next: bool, catalog: AgentCatalog) -> Replay:
    try:
        if _IS_A_MATCH.search(content):
            deals = read_match(content).deals
            played = pick_deal(deals, deal)
            has_next = any(later.scores is not None for later in deals[deal:])
        else:
            played = read_deal(content)
    except TablanetteError as error:
        raise TablanetteError(f"Deal {deal} of that file cannot be opened. {error}") from None
    return Replay(secrets.token_urlsafe(12), played, deal, catalog, None, deal + has_next)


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
