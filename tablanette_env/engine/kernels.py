"""The kernels behind `Games` and `Deal`: dealing, moving and observing.

`games` is (n,) records, `where` is (m,) int64 and picks games, and `work` is (1,) workspace. Other
arrays have one row for each entry of `where`. Callers check shapes, seats and `where`; actions
and moves are checked here. A kernel that takes `shares` is called through `Threads.run`.
"""

from ..jit.arrays import Array
from ..jit.bits import lowest_bit, unsigned, wipe, write_fields
from ..jit.compiler import compiled, kernel
from ..jit.sharing import NO_ROW, Shares, first_row, first_share, next_row, next_share
from ..jit.streams import below, random_word
from . import family
from .cards import Cards
from .dealing import deal_batch, deal_batch_if_due, deal_key
from .episodes import ALL_LEGAL
from .family import apply_action, is_legal, legal_actions, write_mask, write_observation
from .matches import clear_match
from .opening import lay_out_unseen, open_deal, unseen_cards
from .play import LEGAL, judge_move, make_move
from .previews import list_moves, write_previews
from .seats import Game
from .workspace import Work


@compiled
def open_shuffled_deal(game: Game, work: Work) -> None:
    deck = work.deck[:]
    family.shuffle_pack(game, deal_key(game.deck_key, game.match_number, game.deal_number), deck)
    open_deal(game, deck)


@kernel
def open_deals(
    games: Array, where: Array, decks: Array, new_match: bool, auto_batch: bool, work: Array
) -> None:
    """Begin a match, or its next deal. `decks` is (m, pack) uint8, or has no rows to shuffle."""
    for row in range(len(where)):
        game = games[where[row]]
        if new_match:
            clear_match(game)
        else:
            game.deal_number += 1
        if len(decks):
            open_deal(game, decks[row])
        else:
            open_shuffled_deal(game, work[0])
        if auto_batch:
            deal_batch(game)


@kernel
def first_illegal(games: Array, where: Array, actions: Array) -> int:
    """The row of an illegal action, or ALL_LEGAL."""
    for row in range(len(where)):
        if not is_legal(games[where[row]], actions[row]):
            return row
    return ALL_LEGAL


@kernel
def apply_actions(
    games: Array,
    where: Array,
    actions: Array,
    auto_batch: bool,
    made: Array,
    _: Array,
    shares: Shares,
) -> None:
    """They must have passed `first_illegal`."""
    row = first_row(shares)
    while row != NO_ROW:
        game = games[where[row]]
        made[row] = apply_action(game, actions[row])
        if auto_batch:
            deal_batch_if_due(game)
        row = next_row(shares, row)


@kernel
def turn_of(games: Array) -> tuple[int, int]:
    """The first game's seat to move, and a bit set of its legal actions."""
    return games[0].to_move, legal_actions(games[0])


@kernel
def apply_one_action(games: Array, action: int) -> tuple[int, int]:
    """In the first game, where it must be legal. Returns what `turn_of` then would."""
    apply_action(games[0], action)
    return games[0].to_move, legal_actions(games[0])


@kernel
def try_move(
    games: Array, index: int, card: int, captured: Cards, auto_batch: bool, work: Array
) -> int:
    """Make a move if it is legal. Returns the verdict of `judge_move`."""
    game = games[index]
    verdict = judge_move(game, card, captured, work[0])
    if verdict == LEGAL:
        make_move(game, card, captured)
        if auto_batch:
            deal_batch_if_due(game)
    return verdict


@kernel
def observe(
    games: Array,
    where: Array,
    seats: Array,
    observations: Array,
    masks: Array,
    previews: Array,
    work: Array,
    shares: Shares,
) -> None:
    first, end = first_share(shares)
    while first < end:
        for row in range(first, end):
            turn = work[0].turns[row - first]
            turn.game = where[row]
            turn.seat = seats[row]
        write_rows(games, first, end, observations, masks, previews, work[0])
        first, end = next_share(shares, end)


@compiled
def write_rows(
    games: Array,
    first: int,
    end: int,
    observations: Array,
    masks: Array,
    previews: Array,
    work: Work,
) -> None:
    """Write these rows of an `ObservationBuffer`, for the games and seats in `work.turns`."""
    listed = 0
    for number in range(end - first):
        turn = work.turns[number]
        game = games[turn.game]
        turn.actions = legal_actions(game) if turn.seat == game.to_move else 0
    if previews.shape[1]:
        for number in range(end - first):
            turn = work.turns[number]
            listed = turn.listed = list_moves(games[turn.game], turn.actions, False, listed, work)
    wipe(work.observations)
    for number in range(end - first):
        turn = work.turns[number]
        write_observation(games[turn.game], turn.seat, work.observations, number)
        write_mask(games[turn.game], turn.actions, masks[unsigned(first + number)])
    write_fields(work.observations, observations, first, end)
    if previews.shape[1]:
        wipe(previews[first:end])
        listed = 0
        for number in range(end - first):
            turn = work.turns[number]
            write_previews(games[turn.game], listed, turn.listed, previews[first + number], work)
            listed = turn.listed


@kernel
def lay_out_guess(games: Array, seat: int, cards: Array) -> None:
    """`lay_out_unseen`, for the first game."""
    lay_out_unseen(games[0], seat, cards)


@kernel
def determinize(games: Array, where: Array, seats: Array, key: int, work: Array) -> None:
    """Shuffle the cards that each game's seat has not seen, and the decks of its later deals."""
    for row in range(len(where)):
        game = games[where[row]]
        word = random_word(key, where[row])
        cards = work[0].deck
        unseen = unseen_cards(game, seats[row])
        found = 0
        while unseen:
            other = below(random_word(word, found), found + 1)
            cards[found] = cards[other]
            cards[other] = lowest_bit(unseen)
            unseen &= unseen - 1
            found += 1
        building = game.playing, game.taking, game.open_sums
        lay_out_unseen(game, seats[row], cards[:found])
        game.deck_key = random_word(word, found)
        if seats[row] == game.to_move:
            game.playing, game.taking, game.open_sums = building
