"""A finished deal's score, line by line."""

from typing import NamedTuple

from .sitting import Contest, Sitting
from .words import pretty, sweep_name


class Sheet(NamedTuple):
    sides: list[str]
    rows: list[tuple[str, list[int]]]
    notes: list[str]


def side_names(sitting: Sitting) -> list[str]:
    names, sides = seat_names(sitting), sitting.rules.sides
    return [" & ".join(names[side::sides]) for side in range(sides)]


def seat_names(sitting: Sitting) -> list[str]:
    """Agents of one name are numbered."""
    names = sitting.names
    return [
        f"{name} {names[: seat + 1].count(name)}" if names.count(name) > 1 else name
        for seat, name in enumerate(names)
    ]


def score_sheet(sitting: Sitting) -> Sheet:
    deal, sweep = sitting.deal, sweep_name(sitting.rules)
    parts = zip(deal.scores, deal.card_points, deal.sweep_points, strict=True)
    piles = " to ".join(str(len(pile)) for pile in deal.piles)
    rows = [
        ("Card points", deal.card_points),
        (f"Cards ({piles})", [score - cards - sweeps for score, cards, sweeps in parts]),
        (f"{sweep.capitalize()}s ({' to '.join(map(str, deal.sweeps))})", deal.sweep_points),
        ("This deal", deal.scores),
    ]
    notes = [f"The deal's last capture scores no {sweep}."] * sitting.voided_sweep
    if left := sitting.leftovers:
        heirs = (
            name
            for name, pile in zip(side_names(sitting), deal.piles, strict=True)
            if left[0] in pile
        )
        notes.append(f"Left on the table, for {next(heirs, 'nobody')}: {pretty(left)}")
    if isinstance(sitting, Contest):
        rows.append((f"Match, to {sitting.rules.target:g}", deal.totals))
        if sitting.is_over:
            winner = sitting.match.winner
            won = "nobody" if winner is None else side_names(sitting)[winner]
            notes.append(f"Winner of the match: {won}. Its seed was {sitting.seed}.")
    return Sheet(side_names(sitting), [(label, list(each)) for label, each in rows], notes)
