"""What a move does, and what it leaves for the next player: exact facts, and their wording."""

import dataclasses
import math
from collections.abc import Sequence

from agents.io.text import counted
from agents.search.threats import Threats
from tablanette_env import Card, Deal, Move, View
from tablanette_env.game.cards import in_order
from tablanette_env.game.preview import is_sweep_void

from .families import words_for
from .formatting import a_sweep, one_of, percent, pretty, sweep_name


@dataclasses.dataclass(frozen=True)
class Consequences:
    sweep_risk: float  # that the next player can score a sweep, all unseen cards being as likely
    reasons: list[str]


def consequences(view: View, move: Move, unseen: Sequence[Card]) -> Consequences:
    """`unseen` may have more cards than the view's, where captured ones have been forgotten."""
    deal = view.sample_deal(0)
    deal.play(move)
    left = table_after(view.table, move)
    reasons = _what_it_does(view, move, deal)
    if deal.is_over:
        return Consequences(0.0, reasons)
    if not left:
        return Consequences(0.0, [*reasons, "the next player must lay a card on an empty table"])

    table = Threats(view, move)
    risk, said = _sweep_risk(view, deal, table, unseen)
    reasons.append(said)
    if points := view.rules.points(left):
        reasons.append(f"leaves {counted(points, 'point')} on the table")
    kept = [card for card in view.hand if card != move.card and table.richest(card)]
    if kept:
        card = max(kept, key=lambda each: _worth(view, each, table))
        reasons.append(
            f"keeps the {pretty([card])}, which could take {pretty(table.richest(card))}"
        )
    return Consequences(risk, reasons)


def _what_it_does(view: View, move: Move, after: Deal) -> list[str]:
    if not move.captured:
        passed = Threats(view).richest(move.card)
        return [f"passes up {pretty(passed)}"] if passed else []
    pile = [move.card, *move.captured]
    points = view.rules.points(pile)
    reasons = [f"wins {len(pile)} cards" + f" and {counted(points, 'point')}" * (points > 0)]
    if prizes := words_for(view.rules).prizes(pile):
        reasons.append(f"adds {' and '.join(prizes)}")
    bonus = after.sweep_points[view.side] - view.sweep_points[view.side]
    if bonus > 0 and not is_sweep_void(view):
        reasons.append(f"scores {a_sweep(view.rules, bonus)}")
    return reasons


def _sweep_risk(
    view: View, after: Deal, table: Threats, unseen: Sequence[Card]
) -> tuple[float, str]:
    sweep = sweep_name(view.rules)
    sweepers = [card for card in view.rules.pack if table.bonus(card)]
    if not sweepers:
        return 0.0, f"no card can score a {sweep} here"
    if is_sweep_void(after):
        return 0.0, f"it is too late in the deal for a {sweep}"
    if held := [card for card in sweepers if table.is_held(card)]:
        bonus = a_sweep(view.rules, table.bonus(held[0]))
        return 1.0, f"the dealer has {one_of([held[0].rank])}, as shown, which would score {bonus}"
    threats = [card for card in sweepers if card in unseen]
    ranks = one_of(list(dict.fromkeys(card.rank for card in threats or sweepers)))
    if not threats:
        return 0.0, f"only {ranks} could score a {sweep}, and the next player can have none"
    hands = math.comb(len(unseen), table.next_hand)
    risk = (hands - math.comb(len(unseen) - len(threats), table.next_hand)) / hands
    bonuses = a_sweep(view.rules, *(table.bonus(card) for card in threats))
    return risk, f"{ranks} would score {bonuses} ({len(threats)} unseen: {percent(risk)})"


def table_after(table: Sequence[Card], move: Move) -> tuple[Card, ...]:
    return in_order(set(table) - set(move.captured) if move.captured else {*table, move.card})


def _worth(view: View, card: Card, table: Threats) -> tuple[int, int]:
    pile = [card, *table.richest(card)]
    return view.rules.points(pile) + table.bonus(card), len(pile)
