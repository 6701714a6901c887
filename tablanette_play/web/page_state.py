"""A game session as the page is told of it, in JSON."""

from typing import Any

from agents.search.search_root import card_probabilities
from tablanette_env import View
from tablanette_env.game.descriptions import describe

from ..formatting import a_sweep
from ..live_match import LiveMatch
from ..match_folder import is_records
from ..rules_text import how_to_play, title
from ..scoresheet import score_sheet
from ..session import GameSession


def page_state(session: GameSession) -> dict[str, Any]:
    """For a seated player, all of it comes from their view."""
    deal = session.deal
    you = session.you
    rules = session.rules
    catalog = session.catalog
    view = deal.view((deal.to_move or 0) if you is None else you)
    hands = [view.hand if seat == you else None for seat in range(rules.players)]
    if you is None:
        hands = [deal.hand(seat) for seat in range(rules.players)]
    return {
        "id": session.name,
        "turn": session.turn,
        "title": title(rules),
        "how_to_play": how_to_play(rules),
        "source": session.source,
        "source_is_match": session.source is not None and not is_records(session.source),
        "finished_deals": session.finished_deals,
        "saved_in": _saved_in(session),
        "target": rules.target if isinstance(session, LiveMatch) else None,
        "you": you,
        "person": session.played.person,
        "viewer": view.seat,
        "deal": session.deal_number,
        "to_move": view.to_move,
        "dealer": view.dealer,
        "seats": [
            {"name": name, "agent": catalog.find(session.played, n), "side": n % rules.sides}
            | {"cards": view.hand_sizes[n], "hand": hands[n]}
            for n, name in enumerate(session.seat_names)
        ],
        "agents": [(name, catalog.labels[name]) for name in catalog.names_for(rules)],
        "sides": [
            {"name": name, "cards": len(pile), "points": points, "sweeps": sweeps, "total": total}
            for name, pile, points, sweeps, total in zip(
                session.side_names, view.piles, view.scores, view.sweeps, view.totals, strict=True
            )
        ],
        "table": view.table,
        "stock": view.stock_size,
        "buried_jacks": view.buried_jacks,
        "bottom": view.bottom,
        "has_pile": describe(rules).has_pile,
        "undealt": rules.undealt,
        "ranks": list(dict.fromkeys(card.rank for card in rules.pack)),
        "suits": sorted({card.suit for card in rules.pack}),
        "deal_length": describe(rules).deal_length,
        "unseen": view.unseen,
        "judge": session.judge.name,
        "beliefs": _beliefs(session, view),
        "log": [
            {
                "seat": seat,
                "card": move.card,
                "captured": move.captured,
                "sweep": a_sweep(rules, sweep) if sweep else None,
            }
            for seat, move, sweep in session.log
        ],
        "moves_made": len(session.played.moves),
        "can_undo": session.can_undo,
        "sheet": score_sheet(session)._asdict() if view.is_over else None,
        "is_over": session.is_over,
        "notice": session.notice,
    }


def _saved_in(session: GameSession) -> str | None:
    if isinstance(session, LiveMatch) and session.file and not session.notice:
        return str(session.file.path.absolute())
    return None


def _beliefs(session: GameSession, view: View) -> list[dict[str, Any]] | None:
    """For each other seat, the chance that it holds each unseen card. None with no champion."""
    if (model := session.judge.model) is None:
        return None
    return [
        {"seat": seat, "chances": {card: round(chance, 3) for card, chance in chances.items()}}
        for seat, chances in card_probabilities(model, view).items()
    ]
