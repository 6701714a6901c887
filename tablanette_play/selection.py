"""Judges a capture as it is being picked, and words why a move is illegal."""

import dataclasses
import itertools
import re

from tablanette_env import Card, IllegalMoveError, Move, View
from tablanette_env.descriptions import describe
from tablanette_env.rules import can_join

from .formatting import pretty, pretty_move

_MOST_CAPTURES = 20_000  # of one card; past this, no table card is ruled out
_CARD = re.compile(r"\b(?:10|[2-9AJQK])[CDHS]\b")


def explain_illegal_move(move: Move, error: IllegalMoveError) -> str:
    """The library's reason, without its names for cards and options."""
    reason = str(error).partition(" is illegal: ")[2].removeprefix("under must_capture, ")
    return f"{pretty_move(move)}: {_CARD.sub(lambda name: pretty([Card(name[0])]), reason)}"


@dataclasses.dataclass(frozen=True)
class Selection:
    """A capture as it is being picked: what can still join it, and what is wrong with it."""

    can_join: list[Card]
    is_legal: bool  # as it stands
    is_dead_end: bool  # and no further card can make it so
    remark: str  # why it is not legal
    captured: tuple[Card, ...]  # as picked, or all that a card with no choice takes
    forced: tuple[Card, ...]  # those that cannot be left out, as it has no choice


def forced_capture(view: View, card: Card) -> tuple[Card, ...]:
    """That of a card which has just one, in a game where trailing it never is a choice."""
    if card not in view.hand or not describe(view.rules).fixed_rules.get("must_capture"):
        return ()
    captures = list(itertools.islice(view.rules.captures(card, view.table), 2))
    return captures[0] if len(captures) == 1 else ()


def judge_selection(view: View, move: Move) -> Selection:
    forced = forced_capture(view, move.card)
    if set(move.captured) <= set(forced):
        move = Move(move.card, forced)
    try:
        view.sample_deal(0).play(move)
        problem = ""
    except IllegalMoveError as error:
        problem = explain_illegal_move(move, error)
        if move.card not in view.hand or not set(move.captured) <= set(view.table):
            raise IllegalMoveError(problem) from None

    joining = can_join(view.rules, move, view.table, _MOST_CAPTURES)
    if problem and joining:
        card = pretty([move.card])
        remark = f"Not yet a capture for the {card}."
        if not move.captured:
            remark = f"The {card} must capture. Pick the cards to take."
        return Selection(joining, False, False, remark, move.captured, forced)
    return Selection(joining, not problem, bool(problem), problem, move.captured, forced)
