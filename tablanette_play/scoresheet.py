"""A finished deal's score, line by line."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tablanette_env import Deal
from tablanette_env.descriptions import describe

from .formatting import pretty, sweep_name
from .live_match import LiveMatch
from .played_deal import YOUR_NAME
from .session import GameSession


class ScoreSheet(NamedTuple):
    sides: list[str]
    rows: list[tuple[str, list[int]]]
    notes: list[str]


def score_sheet(session: GameSession) -> ScoreSheet:
    deal, sweep = session.deal, sweep_name(session.rules)
    parts = zip(deal.scores, deal.card_points, deal.sweep_points, strict=True)
    piles = " to ".join(str(len(pile)) for pile in deal.piles)
    rows: list[tuple[str, Sequence[int]]] = [
        *_card_points(deal),
        (f"Cards ({piles})", [score - cards - sweeps for score, cards, sweeps in parts]),
        (f"{sweep.capitalize()}s ({' to '.join(map(str, deal.sweeps))})", deal.sweep_points),
        ("This deal", deal.scores),
    ]
    notes = [f"The deal's last capture scores no {sweep}."] * session.voided_sweep
    if left := session.leftovers:
        sides = zip(session.side_names, deal.piles, strict=True)
        takers = (_within_sentence(name) for name, pile in sides if left[0] in pile)
        notes.append(f"Left on the table, for {next(takers, 'nobody')}: {pretty(left)}")
    if isinstance(session, LiveMatch):
        rows.append((f"Match, to {session.rules.target}", deal.totals))
        if session.is_over:
            winner = session.match.winner
            won = "nobody" if winner is None else _within_sentence(session.side_names[winner])
            notes.append(f"Winner of the match: {won}. Its seed was {session.seed}.")
    return ScoreSheet(session.side_names, [(label, list(each)) for label, each in rows], notes)


def _card_points(deal: Deal) -> Iterator[tuple[str, Sequence[int]]]:
    if (parts_of := describe(deal.rules).card_point_parts) is None:
        yield "Card points", deal.card_points
        return
    by_side = [parts_of(deal._games.view(np.recarray)[0], side) for side in range(deal.rules.sides)]
    for name in by_side[0]:
        counts, points = zip(*(parts[name] for parts in by_side), strict=True)
        yield name if None in counts else f"{name} ({' to '.join(map(str, counts))})", points


def _within_sentence(side: str) -> str:
    return " & ".join("you" if name == YOUR_NAME else name for name in side.split(" & "))
