"""Builds an engine record from a position that has no history, and refuses impossible ones."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from .cards import Card, CardNames, card_numbers, read_cards, to_set
from .descriptions import describe
from .engine.family import all_cards
from .engine.opening import clear_capture
from .engine.scoring import add_to_pile
from .engine.seats import NOBODY
from .errors import TablanetteError, whole_number
from .jit.arrays import Array
from .rules import Rules, batch_sizes, read_game_cards, with_table


def build_position(
    rules: Rules,
    hands: Sequence[CardNames],
    table: CardNames,
    stock: CardNames,
    piles: Sequence[CardNames] | None,
    dealer: int | None,
    last_capturer: int | None,
) -> Array:
    """A (1,) record. The arguments are those of `Deal.from_position`."""
    held = _read_each(hands, rules.players, "hand", "seat")
    won = _read_each([()] * rules.sides if piles is None else piles, rules.sides, "pile", "side")
    on_table, in_stock = read_cards(table, "the table"), read_cards(stock, "the stock")
    read_game_cards(rules, chain(*held, *won, on_table, in_stock), "the position")
    repeats = len(on_table) - len({card.rank for card in on_table})
    if repeats > (most := describe(rules).most_repeats):
        raise TablanetteError(
            f"In {rules}, at most {most} table cards repeat a rank, and here {repeats} do."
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
    game.seen = all_cards(game) & ~to_set(chain(*held, on_table, in_stock))
    for side, pile in enumerate(won):
        add_to_pile(game, side, to_set(pile))
    clear_capture(game)
    return games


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
    sizes = batch_sizes(rules)
    # The stock that a batch leaves -> the size of that batch
    batches = {rules.players * sum(sizes[n + 1 :]): size for n, size in enumerate(sizes)}
    if stock not in batches:
        raise TablanetteError(f"The stock has {stock} cards; it must have one of {list(batches)}.")
    if largest_hand > batches[stock]:
        raise TablanetteError(
            f"With {stock} cards in the stock, hands hold {batches[stock]} at most."
        )
