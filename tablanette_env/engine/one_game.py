"""The kernels behind a `View` and its moves. They take a (1,) record, and are called often."""

from ..jit.arrays import Array
from ..jit.bits import count_bits, lowest_bit
from ..jit.compiler import kernel
from . import family
from .cards import Cards, only
from .cardsets import PACK
from .opening import lay_out_unseen, unseen_cards
from .play import LEGAL, is_sweep_void, judge_move
from .replies import cached_replies, next_hand, sum_replies
from .scoring import card_points, gain_unit, sweep_bonus, worth
from .seats import NOBODY
from .state import MAX_HAND

TOO_MANY = -1


@kernel
def write_view(games: Array, index: int, seat: int, views: Array, work: Array) -> None:
    """Copy a game, with the cards that `seat` has not seen sorted, so that they say nothing."""
    views[0] = games[index]
    unseen = unseen_cards(views[0], seat)
    cards = work[0].deck
    found = 0
    while unseen:
        cards[found] = lowest_bit(unseen)
        unseen &= unseen - 1
        found += 1
    lay_out_unseen(views[0], seat, cards[:found])


@kernel
def list_unseen(games: Array, seat: int) -> Cards:
    return unseen_cards(games[0], seat)


@kernel
def list_legal_moves(games: Array, seat: int, moves: Array, slots: Array, work: Array) -> int:
    """Write the card and the captured `Cards` of each of the seat's moves into `moves`' two rows.

    Returns their number. It is TOO_MANY if the captures do not leave room for MAX_HAND + 1 more.
    """
    game = games[0]
    if seat != game.to_move or seat == NOBODY:
        return 0
    cards = moves[0]
    captured = moves[1]
    room = len(cards) - MAX_HAND
    table = family.table_now(game)
    capturing = family.capturing_kinds(game, table)
    listed = 0
    kinds_met = 0
    for place in range(len(PACK)):
        card = PACK[place] + 0
        kind = family.kind_of(game, card)
        if game.hands[seat] & only(card) == 0 or (kinds_met >> kind) & 1:
            continue
        kinds_met |= 1 << kind
        can_capture = (capturing >> kind) & 1
        if not (game.must_capture and can_capture):
            cards[listed] = card
            captured[listed] = 0
            listed += 1
        if can_capture:
            own = captured[listed : listed + room]
            found = family.list_captures(game, kind, table, own, slots, work[0])
            room -= found
            if room == 0:
                return TOO_MANY
            for _ in range(found):
                cards[listed] = card
                captured[listed] = family.lowest_cards(game, game.table, captured[listed])
                listed += 1
    return listed


@kernel
def find_captures(games: Array, kind: int, captures: Array, slots: Array, work: Array) -> int:
    """`list_captures`, on the game's table."""
    game = games[0]
    return family.list_captures(game, kind, family.table_now(game), captures, slots, work[0])


@kernel
def preview_move(
    games: Array, seat: int, card: int, captured: Cards, work: Array
) -> tuple[int, int, int, Cards, float, float, float, float]:
    """The fields of a `Preview`. If the move is not legal for `seat`, the points are -1."""
    game = games[0]
    if seat != game.to_move or judge_move(game, card, captured, work[0]) != LEGAL:
        return -1, 0, 0, 0, 0.0, 0.0, 0.0, 0.0
    kind = family.kind_of(game, card)
    taken = family.counts_of(game, captured)
    table = family.table_now(game)
    after = family.table_after(game, table, kind, taken)
    left = game.stock_size
    for other in range(game.players):
        left += count_bits(game.hands[other])
    unit = gain_unit(game)

    pile = taken + family.one(game, kind) if taken else 0
    points = card_points(game, pile)
    bonus = 0
    if taken and not after and not is_sweep_void(game, left):
        bonus = sweep_bonus(game, kind, table)
    gain = points + bonus + (worth(game, pile) - unit * points) / unit

    capture_risk = 0.0
    sweep_risk = 0.0
    reply_gain = 0.0
    if after and left > 1:
        reply = next_hand(game)
        sums = sum_replies(game, reply, cached_replies(game, after, work[0]), work[0])
        capture_risk = sums.can_capture / reply.hands
        sweep_risk = 0.0 if is_sweep_void(game, left - 1) else sums.can_sweep / reply.hands
        reply_gain = sums.gain / (unit * reply.hands)
    cards = count_bits(captured) + 1 if captured else 0
    left_on_table = game.table ^ (captured if captured else only(card))
    return points, cards, bonus, left_on_table, capture_risk, sweep_risk, reply_gain, gain
