"""Builds an engine record from a position that has no history, and refuses impossible ones."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from ..engine.family import all_cards, one
from ..engine.opening import clear_capture
from ..engine.scoring import add_to_pile
from ..engine.seats import NOBODY
from ..errors import TablanetteError, whole_number
from ..jit.arrays import Array
from .cards import Card, CardNames, card_numbers, read_cards, to_set
from .descriptions import describe
from .rules import Rules, read_game_cards, with_table


def build_position(
    rules: Rules,
    hands: Sequence[CardNames],
    table: CardNames,
    stock: CardNames,
    piles: Sequence[CardNames] | None,
    dealer: int | None,
    last_capturer: int | None,
    bottom: str | None = None,
    undealt: CardNames | None = None,
) -> Array:
    """A (1,) record. The arguments are those of `Deal.from_position`."""
    held = _read_each(hands, rules.players, "hand", "seat")
    won = _read_each([()] * rules.sides if piles is None else piles, rules.sides, "pile", "side")
    on_table = read_cards(table, "the table")
    in_stock = read_cards(stock, "the stock")
    named = read_game_cards(rules, chain(*held, *won, on_table, in_stock), "the position")
    hidden = _read_undealt(rules, undealt, named)
    repeats = len(on_table) - len({card.rank for card in on_table})
    if repeats > (most := describe(rules).most_repeats):
        raise TablanetteError(
            f"In {rules}, a card takes its equal, so at most {most} table cards repeat a rank. "
            f"Here {repeats} do. Check the table."
        )
    last_seat = rules.players - 1

    games = with_table(rules, on_table)
    game = games.view(np.recarray)[0]
    game.dealer = last_seat if dealer is None else whole_number("dealer", dealer, 0, last_seat)
    game.to_move = _seat_to_move([len(hand) for hand in held], game.dealer, game.batch_size)
    game.last_capturer = (
        NOBODY
        if last_capturer is None
        else whole_number("last_capturer", last_capturer, 0, last_seat)
    )
    _check_stock(len(in_stock), max(map(len, held)), rules)
    game.hands[: rules.players] = [to_set(hand) for hand in held]
    game.stock_size = len(in_stock)
    game.stock[len(game.stock) - len(in_stock) :] = card_numbers(in_stock)
    game.seen = all_cards(game) & ~to_set(chain(*held, on_table, in_stock, hidden))
    for side, pile in enumerate(won):
        add_to_pile(game, side, to_set(pile))
    clear_capture(game)
    if bottom is not None:
        _show_bottom(rules, game, Card(bottom), in_stock[-1:] or held[game.dealer])
    return games


def _read_undealt(
    rules: Rules, undealt: CardNames | None, named: tuple[Card, ...]
) -> tuple[Card, ...]:
    """Unless they are given, they are the cards that the position does not name."""
    if undealt is not None:
        cards = read_cards(undealt, "undealt")
        read_game_cards(rules, chain(named, cards), "the position")
    else:
        cards = tuple(card for card in rules.pack if card not in named) if rules.undealt else ()
    if len(cards) == rules.undealt:
        return cards
    if undealt is not None:
        problem = f"undealt has {len(cards)}"
    else:
        fix = "Name them as undealt" if len(cards) > rules.undealt else "Name fewer cards"
        problem = f"this position leaves out {len(cards)}. {fix}"
    raise TablanetteError(f"In {rules}, {rules.undealt} cards are never dealt, but {problem}.")


def _show_bottom(rules: Rules, game: Any, card: Card, places: Sequence[Card]) -> None:
    if not rules.show_bottom:
        raise TablanetteError("No bottom card is shown without the house rule show_bottom.")
    if card not in places:
        raise TablanetteError(
            f"The bottom card, {card}, must end the stock, or in the last batch be the dealer's."
        )
    game.buried = game.shown = to_set([card])
    game.shown_due = one(game, rules.kind_of(card))


def _read_each(
    names: Sequence[CardNames], number: int, what: str, owner: str
) -> list[tuple[Card, ...]]:
    if isinstance(names, str) or not isinstance(names, Sequence) or len(names) != number:
        raise TablanetteError(f"Give a list of {number} {what}s, one for each {owner}.")
    return [read_cards(cards, f"the {what} of {owner} {i}") for i, cards in enumerate(names)]


def _seat_to_move(sizes: list[int], dealer: int, batch: int) -> int:
    order = [(dealer + 1 + turn) % len(sizes) for turn in range(len(sizes))]
    in_order = [sizes[seat] for seat in order]
    most = in_order[-1]
    if not 1 <= most <= batch or in_order != sorted(in_order) or in_order[0] < most - 1:
        raise TablanetteError(
            f"Hands of {sizes} cards cannot arise when seat {dealer} deals. The dealer holds 1 to "
            f"{batch} cards, and those who have played in this round hold one fewer."
        )
    return order[in_order.index(most)]


def _check_stock(stock: int, largest_hand: int, rules: Rules) -> None:
    sizes = rules.batch_sizes
    # The stock that a batch leaves -> the size of that batch
    batches = {rules.players * sum(sizes[n + 1 :]): size for n, size in enumerate(sizes)}
    if stock not in batches:
        raise TablanetteError(f"The stock has {stock} cards; it must have one of {list(batches)}.")
    if largest_hand > batches[stock]:
        raise TablanetteError(
            f"With {stock} cards in the stock, hands hold {batches[stock]} at most."
        )
