"""Checked operations on one engine record, shared by `Deal`, `View` and `Games`."""

import numpy as np

from .cards import CARD, NUMBER, from_set, spelled, to_set
from .engine.seats import Game
from .engine.tablic import cardsets, kernels, play
from .engine.tablic.workspace import workspace
from .errors import IllegalMoveError, shown
from .jit.arrays import Array
from .moves import Move

FIRST = np.zeros(1, dtype=np.int64)  # the `where` that picks the first game
NO_DECKS = np.zeros((0, cardsets.PACK_SIZE), dtype=np.uint8)


def logged_move(game: Game, number: int) -> Move:
    return Move(CARD[int(game["played"][number])], from_set(game["captured"][number]))


def play_move(games: Array, index: int, move: Move, auto_batch: bool = True) -> None:
    """Make a move in one game, or raise and leave it as it was."""
    if not isinstance(move, Move):
        raise IllegalMoveError(f'Expected a move such as Move("KS", ["AH"]), not {shown(move)}.')
    verdict = kernels.try_move(
        games, index, NUMBER[move.card], to_set(move.captured), auto_batch, workspace()
    )
    if verdict != play.LEGAL:
        reason = _objection(games[index], move, verdict)
        raise IllegalMoveError(f'"{move}" is illegal: {reason}.')


def why_no_turn(game: Game) -> str:
    return "the next batch has not been dealt" if game["stock_size"] else "the deal is over"


def _objection(game: Game, move: Move, verdict: int) -> str:
    table = from_set(game["table"])
    if verdict == play.NO_TURN:
        return why_no_turn(game)
    if verdict == play.NOT_IN_HAND:
        seat = game["to_move"]
        return f"seat {seat} is to move, and holds {spelled(from_set(game['hands'][seat]))}"
    if verdict == play.NOT_ON_TABLE:
        absent = next(card for card in move.captured if card not in table)
        return f"{absent} is not on the table, which has {spelled(table) if table else 'no cards'}"
    if verdict == play.MUST_CAPTURE:
        return f"under must_capture, {move.card} has to capture, or another card must be played"
    if game["is_tablanette"] and move.card.rank == "J":
        return f"a jack takes the whole table ({spelled(table)}) or nothing"
    if game["is_tablanette"] and any(card.rank == "J" for card in move.captured):
        return "only a jack can take a jack"
    value = "1 or 11" if move.card.rank == "A" else cardsets.VALUES[move.card.kind]
    return f"those cards do not divide into groups that each sum to {value}"
