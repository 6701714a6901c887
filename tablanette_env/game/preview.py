"""What a move wins, and what it leaves for the next seat, from the mover's view alone."""

from typing import NamedTuple

from ..engine import play
from ..engine.one_game import preview_move
from .cards import NUMBER, Card, from_set, to_set
from .descriptions import family_of
from .moves import Move
from .public_state import PublicState
from .rules import record_of


class Preview(NamedTuple):
    """From `View.preview`. Chances are exact, with every unseen card as likely as any other.

    Attributes:
        points: The card points that go to the pile, the played card's included.
        cards: How many cards go to the pile.
        sweep_bonus: The points for clearing the table, or 0 if they are sure to be void.
        table: The cards that are left on it.
        capture_risk: The chance that the next seat holds a card that can capture from those.
        sweep_risk: The chance that it can score a sweep.
        reply_gain: The expected `gain` of its richest capture, with any bonus at face value.
        gain: As `greedy` and `counter` reckon it: the points, the bonus and a share for each card.
    """

    points: int
    cards: int
    sweep_bonus: int
    table: tuple[Card, ...]
    capture_risk: float
    sweep_risk: float
    reply_gain: float
    gain: float


def preview(state: PublicState, seat: int, move: Move) -> Preview | None:
    """None unless it is a legal move of this seat."""
    if not isinstance(move, Move):
        return None
    games = state._games
    game = family_of(games)
    kernels = game.kernels
    taken = to_set(move.captured) if move.captured else 0
    found = kernels.direct[preview_move](games, seat, NUMBER[move.card], taken, kernels.workspace())
    points, cards, bonus, left, capture_risk, sweep_risk, reply_gain, gain = found
    if points < 0:
        return None
    table = (*state.table, move.card) if game.has_pile and not taken else from_set(left)
    fields = points, cards, bonus, table, capture_risk, sweep_risk, reply_gain, gain
    return tuple.__new__(Preview, fields)  # in a third of the time that `Preview(...)` takes


def is_sweep_void(state: PublicState) -> bool:
    """Whether a sweep by the seat to move is sure to be void, as no capture can follow."""
    cards_left = state.stock_size + sum(state.hand_sizes)
    return bool(play.is_sweep_void(record_of(state.rules), cards_left))
