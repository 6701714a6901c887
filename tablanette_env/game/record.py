"""Checked operations on one engine record, shared by `Deal`, `View` and `Games`."""

import numpy as np

from ..engine import family, kernels, play
from ..engine.seats import Game
from ..errors import IllegalMoveError, shown
from ..jit.arrays import Array
from .cards import CARD, NUMBER, Card, from_set, require_in_pack, spelled, to_set
from .descriptions import family_of, kernels_of
from .moves import Move, move_from_engine

FIRST = np.zeros(1, dtype=np.int64)  # the `where` that picks the first game
NO_DECKS = np.zeros((0, 0), dtype=np.uint8)


def logged_move(game: Game, number: int) -> Move:
    return move_from_engine(game["played"].item(number), game["captured"].item(number))


def in_table_order(game: Game, cards: int) -> tuple[Card, ...]:
    """Cards that have lain on the table: as they were laid on a pile, and otherwise sorted."""
    if not family_of(game).has_pile:
        return from_set(cards)
    opening = game["opening_order"][: int(game["opening"]).bit_count()]
    laid = [*opening.tolist(), *game["played"][: game["moves_made"]].tolist()]
    return tuple(CARD[number] for number in laid if int(cards) >> number & 1)


def cards_to_draw(game: Game) -> list[int]:
    """The numbers of the stock's cards, from its top, and then of those that are never dealt."""
    stock: list[int] = game.stock[len(game.stock) - game.stock_size :].tolist()
    if not family.undealt(game):
        return stock
    placed = int(game.table | game.seen | np.bitwise_or.reduce(game.hands))
    rest = (NUMBER[card] for card in from_set(family.all_cards(game) & ~placed))
    return stock + [number for number in rest if number not in stock]


def play_move(games: Array, index: int, move: Move, auto_batch: bool = True) -> None:
    """Make a move in one game, or raise and leave it as it was."""
    if not isinstance(move, Move):
        raise IllegalMoveError(f'Expected a move such as Move("KS", ["AH"]), not {shown(move)}.')
    own = kernels_of(games)
    verdict = own.direct[kernels.try_move](
        games, index, NUMBER[move.card], to_set(move.captured), auto_batch, own.workspace()
    )
    if verdict != play.LEGAL:
        require_in_pack([move.card, *move.captured], family_of(games).pack)
        reason = _objection(games[index], move, verdict)
        raise IllegalMoveError(f'"{move}" is illegal: {reason}.')


def why_no_turn(game: Game) -> str:
    return "the next batch has not been dealt" if game["stock_size"] else "the deal is over"


def _objection(game: Game, move: Move, verdict: int) -> str:
    table = in_table_order(game, game["table"])
    if verdict == play.NO_TURN:
        return why_no_turn(game)
    if verdict == play.NOT_IN_HAND:
        seat = game["to_move"]
        return f"seat {seat} is to move, and holds {spelled(from_set(game['hands'][seat]))}"
    if verdict == play.NOT_ON_TABLE:
        absent = next(card for card in move.captured if card not in table)
        return f"{absent} is not on the table, which has {spelled(table) if table else 'no cards'}"
    return family_of(game).objection(game, move.card, move.captured, table)
