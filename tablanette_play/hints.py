"""Ranks a seat's moves from its view, and reviews the ones that it made."""

import dataclasses
from collections.abc import Iterator, Sequence

from agents.players.analysis import appraise
from agents.players.champion.model import ChampionModel
from tablanette_env import Card, Deal, Move, View

from .consequences import consequences


@dataclasses.dataclass(frozen=True)
class Option:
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
    moves: list[Option]  # the best first


@dataclasses.dataclass(frozen=True)
class Verdict:
    """One move of a finished deal, as judged from what its player could see."""

    number: int  # in the deal, from 1
    hand: tuple[Card, ...]
    table: tuple[Card, ...]
    played: Option
    best: Option
    lost: float
    judge: str


def option(view: View, move: Move, value: float, unseen: Sequence[Card]) -> Option:
    return Option(move.card, move.captured, value, **vars(consequences(view, move, unseen)))


def hint(view: View, model: ChampionModel | None) -> Hint:
    judge, values = appraise(view, model)
    return Hint(judge, [option(view, *each, view.unseen) for each in values.items()])


def review(
    start: Deal, moves: Sequence[Move], seat: int, model: ChampionModel | None
) -> Iterator[Verdict]:
    deal = start.copy()
    for number, move in enumerate(moves, 1):
        if deal.to_move == seat:
            view = deal.view(seat)
            judge, values = appraise(view, model, also=move)
            top = max(values, key=lambda each: (values[each], each == move))
            played, best = (option(view, each, values[each], view.unseen) for each in (move, top))
            lost = best.value - played.value
            yield Verdict(number, view.hand, view.table, played, best, lost, judge)
        deal.play(move)
