"""A capture as it is being picked: what can still join it, and what is wrong with it."""

import dataclasses

import numpy as np

from tablanette_env import Card, IllegalMoveError, Move, View
from tablanette_env.cards import to_set
from tablanette_env.engine.cardsets import counts_of, fits
from tablanette_env.rules import first_captures

from .sitting import objection
from .words import pretty

_MOST_CAPTURES = 20_000  # of one card; past this, no table card is ruled out


@dataclasses.dataclass(frozen=True)
class Selection:
    can_join: list[Card]
    is_legal: bool  # as it stands
    is_dead_end: bool  # and no further card can make it so
    remark: str  # why it is not legal


def judge_selection(view: View, move: Move) -> Selection:
    try:
        view.sample_deal(0).play(move)
        problem = ""
    except IllegalMoveError as error:
        problem = objection(move, error)
        if move.card not in view.hand or not set(move.captured) <= set(view.table):
            raise IllegalMoveError(problem) from None

    captures = first_captures(view.rules, move.card.kind, to_set(view.table), _MOST_CAPTURES)
    can_join = [
        card
        for card in view.table
        if card not in move.captured
        and (
            len(captures) == _MOST_CAPTURES
            or np.any(fits(counts_of(to_set([*move.captured, card])), captures))  # type: ignore[arg-type]
        )
    ]
    if problem and can_join and move.captured:
        return Selection(
            can_join, False, False, f"Not yet a capture for the {pretty([move.card])}."
        )
    return Selection(can_join, not problem, bool(problem) and not can_join, problem)
