"""What the shared engine asks of a family of rules, which is known by the type of its record.

Where a function has a body, that is the default: the 52-card pack and its 15 kinds. A family gives
its own with `implements`. `scoring`, `replies`, `bots` and `lookahead` have more such functions.

A `Table` is a word that says all that matters of the table cards, and is 0 for none. By default it
is their `Counts`. Action `a` always concerns the kind `a % kinds`, if it concerns any.
"""

from typing import Any, TypeAlias

import numpy as np

from ..jit.arrays import Array
from ..jit.compiler import compiled, dispatched
from . import cardsets
from .cards import RANKS, Cards, only
from .cardsets import Counts
from .seats import Game
from .workspace import Work

Table: TypeAlias = int

_RANKS = np.array([RANKS.index(name.rstrip("CD")) for name in cardsets.KIND_NAMES], np.int64)

# Cards and kinds. `cardsets` says what each of these means.


@dispatched
def all_cards(game: Game) -> Cards:
    return cardsets.ALL_CARDS


@dispatched
def kind_of(game: Game, card: int) -> int:
    return card >> 2


@dispatched
def rank_of(game: Game, kind: int) -> int:
    """The place of its rank among those of the pack."""
    return _RANKS[kind]


@dispatched
def one(game: Game, kind: int) -> Counts:
    return 1 << 4 * kind


@dispatched
def count(game: Game, counts: Counts, kind: int) -> int:
    return cardsets.count(counts, kind)


@dispatched
def size(game: Game, counts: Counts) -> int:
    return cardsets.size(counts)


@dispatched
def count_among(game: Game, counts: Counts, kinds: int) -> int:
    """How many of the cards are of the kinds in this bit set."""
    return cardsets.size(counts & cardsets.filter_for(kinds))


@dispatched
def fits(game: Game, part: Counts, whole: Counts) -> bool:
    return cardsets.fits(part, whole)


@dispatched
def counts_of(game: Game, cards: Cards) -> Counts:
    return cardsets.counts_of(cards)


@dispatched
def kind_bits(game: Game, counts: Counts) -> int:
    return cardsets.kind_bits(counts)


@dispatched
def lowest_card(game: Game, cards: Cards, kind: int) -> int:
    return cardsets.lowest_card(cards, kind)


@dispatched
def lowest_cards(game: Game, cards: Cards, counts: Counts) -> Cards:
    return cardsets.lowest_cards(cards, counts)


@dispatched
def write_counts(game: Game, counts: Counts, out: Any) -> None:
    cardsets.write_counts(counts, out)


# Dealing


@dispatched
def deal_length(game: Game) -> int:
    """The cards that are dealt to hands, and so the moves of a deal."""
    return len(game.stock)


@dispatched
def undealt(game: Game) -> int:
    """How many cards are never dealt. They stay hidden to the end, and score for nobody."""
    return 0


@dispatched
def shuffle_pack(game: Game, key: int, deck: Array) -> None:
    """Fill the start of `deck` with a pack that can be dealt."""
    raise NotImplementedError


@dispatched
def needs_redeal(game: Game, deck: Array) -> bool:
    """It may depend on the ranks of the opening cards alone."""
    return False


@dispatched
def lay_opening(game: Game, deck: Array) -> None:
    """Lay the table from the front of `deck`, and make the rest the stock."""
    raise NotImplementedError


@compiled
def lay_first_cards(game: Game, deck: Array, cards: int) -> None:
    """The usual `lay_opening`, for a table of so many cards."""
    for position in range(cards):
        game.table |= only(deck[position] + 0)
    length = deal_length(game)
    for position in range(length):
        game.stock[len(game.stock) - length + position] = deck[cards + position]


# Captures


@dispatched
def table_before(game: Game, cards: Cards, number: int) -> Table:
    """Of `cards`, which lay on the table before the move of this number."""
    return cardsets.counts_of(cards)


@compiled
def table_now(game: Game) -> Table:
    return table_before(game, game.table, game.moves_made)


@dispatched
def table_after(game: Game, table: Table, kind: int, taken: Counts) -> Table:
    return table - taken if taken else table + one(game, kind)


@dispatched
def takes_any_table(game: Game, kind: int) -> bool:
    return False


@dispatched
def capturing_kinds(game: Game, table: Table) -> int:
    """Bit k says that a card of kind k has a capture."""
    raise NotImplementedError


@dispatched
def is_capture(game: Game, kind: int, table: Table, taken: Counts, work: Work) -> bool:
    """Whether a card of this kind may take `taken`, a part of `table`."""
    raise NotImplementedError


@dispatched
def list_captures(
    game: Game, kind: int, table: Table, captures: Array, slots: Array, work: Work
) -> int:
    """Write distinct captures into `captures` until it is full, and return their number."""
    raise NotImplementedError


@dispatched
def richest_capture(game: Game, kind: int, table: Table, work: Work) -> Counts:
    """That of the highest gain, or 0."""
    raise NotImplementedError


@dispatched
def note_card(game: Game, seat: int, card: int) -> None:
    """Called as the seat plays this card."""


# Actions and observations


@dispatched
def legal_actions(game: Game) -> int:
    """A bit set of the actions that the seat to move may take."""
    raise NotImplementedError


@dispatched
def is_legal(game: Game, action: int) -> bool:
    return 0 <= action < 63 and (legal_actions(game) >> action) & 1 == 1


@dispatched
def apply_action(game: Game, action: int) -> bool:
    """Apply a legal action, and all that it leaves no choice about. True if a move was made."""
    raise NotImplementedError


@dispatched
def richest_move(game: Game, action: int, work: Work) -> tuple[int, Counts]:
    """The kind and the capture of the move of highest gain that can follow from `action`."""
    raise NotImplementedError


@dispatched
def write_mask(game: Game, actions: int, mask: Array) -> None:
    raise NotImplementedError


@dispatched
def write_observation(game: Game, seat: int, out: Any, row: int) -> None:
    """Fill a row of a zeroed `batch_of_observations`."""
    raise NotImplementedError


@dispatched
def write_own_preview(game: Game, kind: int, taken: Counts, row: Any) -> None:
    """Fill the family's own columns."""


# For the solver


@dispatched
def position_key(game: Game) -> tuple[int, int, int]:
    """Of a two-player game. With the sizes of the piles, all that bears on the points to come."""
    hand = game.hands[game.to_move]
    other = game.hands[1 - game.to_move]
    return counts_of(game, hand), counts_of(game, other), table_now(game)
