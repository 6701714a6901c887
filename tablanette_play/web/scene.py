"""What the page is told of a sitting. For a seated player, all of it comes from their view."""

from typing import Any

from agents.players.champion.search_root import holdings
from tablanette_env import View

from ..scoresheet import score_sheet, seat_names, side_names
from ..sitting import Contest, Sitting
from ..words import a_sweep


def scene(sitting: Sitting) -> dict[str, Any]:
    deal, you, rules = sitting.deal, sitting.you, sitting.rules
    view = deal.view((deal.to_move or 0) if you is None else you)
    hands = [view.hand if seat == you else None for seat in range(rules.players)]
    if you is None:
        hands = [deal.hand(seat) for seat in range(rules.players)]
    is_contest = isinstance(sitting, Contest)
    return {
        "title": str(rules),
        "target": rules.target if is_contest else None,
        "you": you,
        "viewer": view.seat,
        "deal": sitting.deal_number,
        "to_move": view.to_move,
        "dealer": view.dealer,
        "seats": [
            {"name": name, "side": seat % rules.sides, "cards": size, "hand": hand}
            for seat, (name, size, hand) in enumerate(
                zip(seat_names(sitting), view.hand_sizes, hands, strict=True)
            )
        ],
        "sides": [
            {"name": name, "cards": len(pile), "points": points, "sweeps": sweeps, "total": total}
            for name, pile, points, sweeps, total in zip(
                side_names(sitting), view.piles, view.scores, view.sweeps, view.totals, strict=True
            )
        ],
        "table": view.table,
        "stock": view.stock_size,
        "buried_jacks": view.buried_jacks,
        "unseen": view.unseen,
        "beliefs": _beliefs(sitting, view),
        "log": [
            {
                "seat": seat,
                "card": move.card,
                "captured": move.captured,
                "sweep": a_sweep(rules, sweep) if sweep else None,
            }
            for seat, move, sweep in sitting.log
        ],
        "can_undo": sitting.can_undo,
        "sheet": score_sheet(sitting)._asdict() if view.is_over else None,
        "is_over": sitting.is_over,
        "notice": sitting.notice,
    }


def _beliefs(sitting: Sitting, view: View) -> list[dict[str, Any]] | None:
    """For each other seat, the chance that it holds each unseen card. None with no champion."""
    if sitting.model is None:
        return None
    return [
        {"seat": seat, "chances": {card: round(chance, 3) for card, chance in chances.items()}}
        for seat, chances in holdings(sitting.model, view).items()
    ]
