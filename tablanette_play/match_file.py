"""The file of a saved match: its rules, players and seed, and every move so far."""

import dataclasses
import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import pydantic

from agents.io.files import LOCK, check_stamp, held, stamp, write_atomically
from tablanette_env import Match, Move, Rules, TablanetteError
from tablanette_env.game.cards import read_cards
from tablanette_env.game.rules import as_stored

from .played_deal import YOUR_NAME, PlayedDeal

MATCH_VERSION = 1
MATCH_SUFFIX = ".json"
RECORDS_SUFFIX = ".jsonl"
MAX_BYTES = 2_000_000  # a match of 1,000 deals, the longest, has under half of that
_LOCK_SECONDS = 5
_WRITING = threading.Lock()  # so that this process's threads need not poll for the file lock

_Text = Annotated[str, pydantic.Field(max_length=MAX_BYTES)]  # which checks the encoding
_Count = Annotated[int, pydantic.Field(ge=0, strict=True)]


class MatchChangedError(TablanetteError):
    pass


class SavedAgent(pydantic.BaseModel, extra="forbid"):
    name: _Text  # It only ever picks among the agents on offer.
    version: _Text | None


class _Contents(pydantic.BaseModel, extra="forbid"):
    format: str
    version: int
    rules: dict[str, Any]
    agents: list[SavedAgent]
    seed: _Count
    turn: _Count
    deals: Annotated[list[list[str]], pydantic.Field(min_length=1)]


@dataclasses.dataclass(frozen=True)
class SavedMatch:
    agents: list[SavedAgent]  # With one fewer than there are seats, the person has the first.
    seed: int
    turn: int  # how many changes the page has been told of
    deals: list[PlayedDeal]  # only the last can be unfinished
    match: Match  # after the finished ones


def move_text(move: Move) -> str:
    """As in a game record."""
    return " ".join([move.card, *move.captured])


def match_bytes(
    rules: Rules, agents: Sequence[SavedAgent], seed: int, turn: int, deals: list[list[str]]
) -> bytes:
    contents = stamp("match", MATCH_VERSION) | {
        "rules": as_stored(rules),
        "agents": [agent.model_dump() for agent in agents],
        "seed": seed,
        "turn": turn,
        "deals": deals,
    }
    return (json.dumps(contents) + "\n").encode()


def read_limited(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise TablanetteError(f"It is over the limit of {MAX_BYTES:,} bytes.")
    return content


def read_match(content: bytes) -> SavedMatch:
    """Every move is played again, so a match that is read can be gone on with."""
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        raise TablanetteError("It is cut off or damaged, or it is not a saved match.") from None
    check_stamp(data, "match", MATCH_VERSION, "It")
    try:
        contents = _Contents.model_validate(data)
    except pydantic.ValidationError as error:
        raise TablanetteError(explain_invalid(error)) from None
    if missing := {"game", "players"} - contents.rules.keys():
        raise TablanetteError(f'It is cut off or damaged: its rules have no "{min(missing)}".')
    match = Match(Rules.preset(**contents.rules), contents.seed)
    return SavedMatch(contents.agents, contents.seed, contents.turn, _play(match, contents), match)


def explain_invalid(error: pydantic.ValidationError) -> str:
    problem = error.errors()[0]
    part = str(problem["loc"][0])[:40] if problem["loc"] else "contents"
    if problem["type"] == "missing":
        return f'It is cut off or damaged: "{problem["loc"][-1]}" is missing.'
    return f'It is damaged: "{part}" is not as this program writes it.'


def _play(match: Match, contents: _Contents) -> list[PlayedDeal]:
    people = match.rules.players - len(contents.agents)
    if people not in (0, 1):
        raise TablanetteError(f"It is damaged: its agents do not fit {match.rules.players} seats.")
    names = (*[YOUR_NAME] * people, *(agent.name for agent in contents.agents))
    versions = (*[None] * people, *(agent.version for agent in contents.agents))
    deals: list[PlayedDeal] = []
    for number, texts in enumerate(contents.deals, 1):
        if match.is_over or (deals and deals[-1].scores is None):
            raise TablanetteError(f"It is damaged: deal {number} cannot follow deal {number - 1}.")
        start = match.deal.copy()
        deal = match.deal.copy()
        for place, text in enumerate(texts, 1):
            try:
                card, *captured = read_cards(text, "the move") or [""]
                deal.play(Move(card, captured))
            except TablanetteError as error:
                raise TablanetteError(
                    f"It is damaged at move {place} of deal {number}. {error}"
                ) from None
        moves = deal.moves
        deals.append(
            PlayedDeal(start, moves, names, deal.scores if deal.is_over else None, versions)
        )
        for move in moves if deal.is_over else ():
            match.play(move)
    return deals


class MatchFile:
    """Two tables may share a folder. Neither writes over moves that it has not seen."""

    def __init__(self, path: Path, content: bytes = b"") -> None:
        self.path = path
        self.records = path.with_suffix(RECORDS_SUFFIX)
        self._content = content  # as last read or written here

    def has_moved_on(self) -> bool:
        """A file that is gone or damaged has not: the next move writes it again."""
        with _WRITING:
            return self._has_moved_on()

    def write(self, content: bytes, records: bytes | None) -> None:
        """The records go first: a deal that they have and the match lacks is finished again."""
        folder = self.path.parent
        folder.mkdir(parents=True, exist_ok=True)
        with _WRITING, held(folder / LOCK, "Another table is stuck there.", _LOCK_SECONDS):
            if self._has_moved_on():
                raise MatchChangedError(
                    f"Another table has gone on with this match, which is in {self.path}."
                )
            if records is not None:
                write_atomically(self.records, records)
            write_atomically(self.path, content)
            self._content = content

    def _has_moved_on(self) -> bool:
        try:
            content = read_limited(self.path)
            return content != self._content and bool(read_match(content))
        except (OSError, TablanetteError):
            return False
