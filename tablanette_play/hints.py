"""Ranks a seat's moves from its view, and reviews the ones that it made."""

import dataclasses
from collections.abc import Iterator, Sequence

from tablanette_env import Card, Deal, Move, View

from .consequences import consequences
from .judge import Judge


@dataclasses.dataclass(frozen=True)
class RatedMove:
    card: Card
    captured: tuple[Card, ...]
    value: float  # the expected margin
    sweep_risk: float
    reasons: list[str]

    @property
    def move(self) -> Move:
        return Move(self.card, self.captured)


@dataclasses.dataclass(frozen=True)
class Hint:
    judge: str
    moves: list[RatedMove]  # the best first


@dataclasses.dataclass(frozen=True)
class MoveReview:
    """One move of a finished deal, as judged from what its player could see."""

    number: int  # in the deal, from 1
    hand: tuple[Card, ...]
    table: tuple[Card, ...]
    played: RatedMove
    best: RatedMove
    lost: float
    judge: str


def rate_move(view: View, move: Move, value: float, unseen: Sequence[Card]) -> RatedMove:
    return RatedMove(move.card, move.captured, value, **vars(consequences(view, move, unseen)))


def hint(view: View, judge: Judge) -> Hint:
    _, name, values = judge.value_moves(view)
    return Hint(name, [rate_move(view, *each, view.unseen) for each in values.items()])


def review(start: Deal, moves: Sequence[Move], seat: int, judge: Judge) -> Iterator[MoveReview]:
    deal = start.copy()
    for number, move in enumerate(moves, 1):
        if deal.to_move == seat:
            view = deal.view(seat)
            _, name, values = judge.value_moves(view, also=move)
            top = max(values, key=lambda each: (values[each], each == move))
            played, best = (rate_move(view, m, values[m], view.unseen) for m in (move, top))
            lost = best.value - played.value
            yield MoveReview(number, view.hand, view.table, played, best, lost, name)
        deal.play(move)
