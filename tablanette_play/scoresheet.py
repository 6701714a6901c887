"""A finished deal's score, line by line, and who has won a finished match."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agents.io.text import counted
from tablanette_env import Deal, Match
from tablanette_env.descriptions import describe

from .families import words_for
from .formatting import pretty, sweep_name
from .live_match import LiveMatch
from .played_deal import YOUR_NAME
from .session import GameSession


class Row(NamedTuple):
    label: str
    points: Sequence[int]  # by side
    counts: Sequence[str] = ()  # by side: what the points were decided by, as in "27 cards"
    is_total: bool = False


class ScoreSheet(NamedTuple):
    sides: list[str]
    rows: list[Row]
    notes: list[str]
    result: str | None  # of the match, once that is over


def score_sheet(session: GameSession) -> ScoreSheet:
    deal = session.deal
    sweep = sweep_name(session.rules)
    rows = list(_rows(deal))
    notes = [f"The deal's last capture scores no {sweep}."] * session.voided_sweep
    if left := session.leftovers:
        sides = zip(session.side_names, deal.piles, strict=True)
        takers = (_within_sentence(name) for name, pile in sides if left[0] in pile)
        notes.append(f"Left on the table, for {next(takers, 'nobody')}: {pretty(left)}")
    result = None
    if isinstance(session, LiveMatch):
        rows.append(Row(f"Match, to {session.rules.target}", deal.totals, is_total=True))
        if session.is_over:
            result = match_result(session.match, session.side_names)
            notes.append(f"The match's seed was {session.seed}.")
    return ScoreSheet(session.side_names, rows, notes, result)


def match_result(match: Match, sides: Sequence[str]) -> str:
    return f"{'Nobody' if match.winner is None else sides[match.winner]} won the match"


def _rows(deal: Deal) -> Iterator[Row]:
    yield from _card_points(deal)
    parts = zip(deal.scores, deal.card_points, deal.sweep_points, strict=True)
    for_cards = [score - cards - sweeps for score, cards, sweeps in parts]
    yield Row("Cards", for_cards, [counted(len(pile), "card") for pile in deal.piles])
    sweep = sweep_name(deal.rules)
    sweeps = [counted(number, sweep) for number in deal.sweeps]
    yield Row(f"{sweep.capitalize()}s", deal.sweep_points, sweeps)
    yield Row("This deal", deal.scores, is_total=True)


def _card_points(deal: Deal) -> Iterator[Row]:
    if (parts_of := describe(deal.rules).card_point_parts) is None:
        yield Row("Card points", deal.card_points)
        return
    by_side = [parts_of(deal._games.view(np.recarray)[0], side) for side in range(deal.rules.sides)]
    for name in by_side[0]:
        counts, points = zip(*(parts[name] for parts in by_side), strict=True)
        in_words = words_for(deal.rules).counts.get(name)
        yield Row(name, points, [in_words(count) for count in counts] if in_words else ())


def _within_sentence(side: str) -> str:
    return " & ".join("you" if name == YOUR_NAME else name for name in side.split(" & "))
