"""A capture as it is being picked: what can still join it, and what is wrong with it."""

import dataclasses

from tablanette_env import Card, IllegalMoveError, Move, View
from tablanette_env.rules import can_join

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

    joining = can_join(view.rules, move, view.table, _MOST_CAPTURES)
    if problem and joining and move.captured:
        return Selection(joining, False, False, f"Not yet a capture for the {pretty([move.card])}.")
    return Selection(joining, not problem, bool(problem) and not joining, problem)
