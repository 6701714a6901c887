"""Game records: a deal on each line of a JSON Lines file, which replays to the same score."""

import dataclasses
import json
import os
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np
import pydantic

from tablanette_env import Deal, Move, Rules, TablanetteError
from tablanette_env.game.cards import CARD, Card, read_cards
from tablanette_env.game.descriptions import describe
from tablanette_env.game.public_state import PublicState
from tablanette_env.game.rules import as_stored, blank_game, copy_of

from ..io.files import check_stamp, stamp, user_path
from ..io.tensor_file import Tensors

RECORD_VERSION = 1
RECORDS_FILE = "records.jsonl"  # in an arena's folder
_OPENING = ("opening", "opening_order", "buried", "shown")
LOG = (*_OPENING, "played")  # fields of the engine's record
MAX_LINE = 100_000  # bytes; a record has about 1,200


@dataclasses.dataclass(frozen=True)
class Record:
    """One whole deal. Seat 0 leads it."""

    rules: Rules
    seats: tuple[str, ...]  # who played at each
    deck: tuple[Card, ...]
    moves: tuple[Move, ...]
    scores: tuple[int, ...]

    def replay(self, moves: int | None = None) -> Deal:
        """The deal after that many moves, or at its end."""
        deal = Deal(self.rules, deck=self.deck)
        for move in self.moves[:moves]:
            deal.play(move)
        return deal


class _Line(pydantic.BaseModel, extra="forbid"):
    format: str
    version: int
    rules: Rules
    seats: list[Annotated[str, pydantic.Field(max_length=MAX_LINE)]]  # which checks the encoding
    deck: str
    moves: list[str]  # each the played card, and then the captured ones
    scores: list[pydantic.StrictInt]


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    """The records in a file, lazily. Each is replayed, and a damaged one is refused by its line."""
    with (path := records_file(path)).open("rb") as file:
        for number, _, line in _lines(file):
            yield _record_at(path, number, line)


def shuffled_records(path: str | os.PathLike[str], seed: int) -> Iterator[Record]:
    """As `read_records`, in a random order. A tournament's file has one pairing after another."""
    with (path := records_file(path)).open("rb") as file:
        places = np.fromiter((each[:2] for each in _lines(file)), np.dtype((np.int64, 2)))
        for number, start in np.random.default_rng(seed).permutation(places):
            file.seek(start)
            yield _record_at(path, number, file.readline(MAX_LINE + 1))


def records_file(path: str | os.PathLike[str]) -> Path:
    return path / RECORDS_FILE if (path := user_path(path)).is_dir() else path


def _lines(file: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    """Those that are not blank, each after its number and its place in the file."""
    start = 0
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), b""), 1):
        if len(line) > MAX_LINE or line.decode("utf-8-sig", "replace").strip(string.whitespace):
            yield number, start, line
        start += len(line)


def _record_at(path: Path, number: int, line: bytes) -> Record:
    try:
        return read_record(line)
    except TablanetteError as error:
        raise TablanetteError(f"{path}, line {number}: {error}") from None


def read_record(text: bytes) -> Record:
    if len(text) > MAX_LINE:
        raise TablanetteError(f"It is over the limit of {MAX_LINE:,} bytes.")
    try:
        data = json.loads(text.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        raise TablanetteError("It is not one whole JSON object in UTF-8.") from None
    check_stamp(data, "record", RECORD_VERSION, "It")
    try:
        line = _Line.model_validate(data)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        raise TablanetteError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None
    length = describe(line.rules).deal_length
    if len(line.moves) != length or len(line.seats) != line.rules.players:
        raise TablanetteError(f"It needs {length} moves and {line.rules.players} seats.")

    deck = read_cards(line.deck, "the deck")
    moves = []
    deal = Deal(line.rules, deck=deck)
    for number, names in enumerate(line.moves, 1):
        try:
            card, *captured = read_cards(names, "the move") or [""]
            moves.append(Move(card, captured))
            deal.play(moves[-1])
        except TablanetteError as error:
            raise TablanetteError(f"Move {number}: {error}") from None
    if deal.scores != tuple(line.scores):
        raise TablanetteError(f"It gives scores {line.scores}, but replays to {list(deal.scores)}.")
    return Record(line.rules, tuple(line.seats), deck, tuple(moves), deal.scores)


def record_lines(rules: Rules, agent: str, opponent: str, arrays: Tensors) -> Iterator[str]:
    """The lines for a block of deals."""
    log = copy_of(blank_game(rules))
    length = describe(rules).deal_length
    for row, points in enumerate(arrays["points"].tolist()):
        side = row % rules.sides
        played = [CARD[number] for number in arrays["played"][row, :length].tolist()]
        moves = [[card] for card in played]
        for number, taken_at in enumerate(arrays["taken_at"][row].tolist()):
            if taken_at < len(played):
                moves[taken_at].append(CARD[number])
        for name in arrays.keys() & _OPENING:
            log[name] = arrays[name][row]
        deck = deck_for(PublicState.from_state(rules, log), played)
        seats = [agent if s % rules.sides == side else opponent for s in range(rules.players)]
        scores = [points[(each - side) % rules.sides] for each in range(rules.sides)]
        yield _line(rules, seats, deck, moves, scores)


def line_of(deal: Deal, names: Sequence[str]) -> str:
    """Of a finished deal. Its seats and sides are numbered afresh, from the one that led it."""
    rules = deal.rules
    moves = deal.moves
    seats = [(deal.dealer + 1 + later) % rules.players for later in range(rules.players)]
    return _line(
        rules,
        [names[seat] for seat in seats],
        deck_for(deal, [move.card for move in moves]),
        [[move.card, *move.captured] for move in moves],
        [deal.scores[seat % rules.sides] for seat in seats[: rules.sides]],
    )


def _line(
    rules: Rules, seats: list[str], deck: list[Card], moves: list[list[Card]], scores: list[int]
) -> str:
    line = stamp("record", RECORD_VERSION) | {
        "rules": as_stored(rules),
        "seats": seats,
        "deck": " ".join(deck),
        "moves": [" ".join(move) for move in moves],
        "scores": scores,
    }
    return json.dumps(line, ensure_ascii=False) + "\n"


def deck_for(state: PublicState, played: Sequence[Card]) -> list[Card]:
    """A deck that gives its opening, and the hands from which a whole deal's cards were played."""
    rules = state.rules
    buried = state.buried_jacks
    shown = [state.bottom] if state.bottom and not buried else []
    dealt: list[Card] = []
    for size in rules.batch_sizes:
        batch = played[len(dealt) : len(dealt) + size * rules.players]
        dealt += [card for turn in range(rules.players) for card in batch[turn :: rules.players]]
    hidden = (card for card in dealt if card not in (*buried, *shown))
    deck = [*buried, *state.opening_table, *hidden, *shown]
    return deck + [card for card in rules.pack if card not in deck]  # those never dealt
