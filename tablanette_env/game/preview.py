"""What a move wins, and what it leaves for the next seat, from the mover's view alone."""

import dataclasses
import functools

from ..engine.play import LEGAL
from ..engine.previews import preview_move
from ..engine.scoring import gain_unit
from ..jit.arrays import Array
from .cards import NUMBER, Card, from_set, to_set
from .descriptions import family_of, workspace_of
from .moves import Move
from .position import build_position
from .public_state import PublicState
from .record import in_table_order, play_move
from .rules import Rules, full_game


@dataclasses.dataclass(frozen=True, slots=True)
class Preview:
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


def preview(state: PublicState, move: Move) -> Preview:
    rules = state.rules
    games = state._games
    is_move = isinstance(move, Move)
    card, taken = (NUMBER[move.card], to_set(move.captured)) if is_move else (0, 0)
    verdict, points, bonus, worth, *replies, hands = preview_move(
        games, card, taken, workspace_of(games)
    )
    if not is_move or verdict != LEGAL:
        play_move(games.copy(), 0, move)  # which raises, and says why
    left = cards_left(state)
    unit = gain_unit(games)
    bonus = 0 if is_sweep_void(rules, left) else bonus
    gain, can_capture, can_sweep = replies if left > 1 else (0, 0, 0)
    return Preview(
        points=points,
        cards=len(move.captured) + 1 if taken else 0,
        sweep_bonus=bonus,
        table=_table_after(games, move, taken),
        capture_risk=can_capture / hands,
        sweep_risk=0.0 if is_sweep_void(rules, left - 1) else can_sweep / hands,
        reply_gain=gain / (unit * hands),
        gain=points + bonus + (worth - unit * points) / unit,
    )


def cards_left(state: PublicState) -> int:
    """That are still to be played in the deal."""
    return state.stock_size + sum(state.hand_sizes)


def is_sweep_void(rules: Rules, cards_left: int) -> bool:
    """Whether a sweep by the first of these cards is sure to be void, as no capture can follow."""
    return 0 < cards_left <= 2 and _ends_with_no_sweep(rules, cards_left)


@functools.lru_cache(maxsize=64)
def _ends_with_no_sweep(rules: Rules, cards_left: int) -> bool:
    """The engine is asked, so that the rule is written once."""
    moves = [Move("KS", ["KH"]), Move("2S")][:cards_left]
    hands = [list[Card]()] * (rules.players - cards_left) + [[move.card] for move in moves]
    games = build_position(full_game(rules), hands, ["KH"], (), None, None, None)
    for move in moves:
        play_move(games, 0, move)
    return not any(PublicState.from_state(rules, games).sweeps)


def _table_after(games: Array, move: Move, taken: int) -> tuple[Card, ...]:
    table = int(games["table"][0])
    if taken or not family_of(games).has_pile:
        return from_set(table ^ (taken or to_set([move.card])))
    return *in_table_order(games[0], table), move.card
