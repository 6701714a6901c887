"""From moves to the actions that make them, and from actions to the positions that they pass."""

from typing import Any

from ..jit.arrays import Array
from ..jit.bits import highest_bit, lowest_bit, wipe
from ..jit.compiler import compiled, kernel
from ..jit.streams import random_word
from . import family
from .cards import Cards
from .cardsets import Counts
from .dealing import deal_batch_if_due, deal_key
from .seats import Game
from .state import NO_KIND
from .workspace import Work

ENDED = -1  # in place of an action, after a deal's last


@kernel
def act_out(games: Array, card: int, captured: Cards, actions: Array, work: Array) -> int:
    """`_act_out`, in the first game."""
    return _act_out(games, 0, card, captured, actions, work[0])


@kernel
def retrace(
    games: Array, finished: Array, kept_seats: Array, actions: Array, kept: Array, work: Array
) -> None:
    """Play on with the moves that `finished` has logged, and add their actions to each row.

    `kept_seats` is (n, players) bool, and `kept` gets the mover's entry for each action.
    """
    for index in range(len(games)):
        game = games[index]
        step = 0
        while actions[index, step] != ENDED:
            step += 1
        for number in range(game.moves_made, finished[index].moves_made):
            is_kept = kept_seats[index, game.to_move]
            card = finished[index].played[number] + 0
            captured = finished[index].captured[number]
            for _ in range(_act_out(games, index, card, captured, actions[index, step:], work[0])):
                kept[index, step] = is_kept
                step += 1
            deal_batch_if_due(game)


@kernel
def replay(games: Array, actions: Array, kept: Array, positions: Array, moved: Array) -> int:
    """Take each row's actions. Write the game before each kept one, and whether that made a move.

    Returns how many were written, or -1 at an illegal action.
    """
    row = 0
    for index in range(len(games)):
        for step in range(actions.shape[1]):
            action = actions[index, step] + 0
            if action == ENDED:
                break
            if not family.is_legal(games[index], action):
                return -1
            if kept[index, step]:
                positions[row] = games[index]
            is_made = family.apply_action(games[index], action)
            deal_batch_if_due(games[index])
            if kept[index, step]:
                moved[row] = is_made
                row += 1
    return row


@kernel
def write_decks(games: Array, decks: Array) -> None:
    """Those that were shuffled for the games' current deals."""
    for index in range(len(games)):
        game = games[index]
        key = deal_key(game.deck_key, game.match_number, game.deal_number)
        family.shuffle_pack(game, key, decks[index])


@compiled
def _act_out(
    games: Array, index: int, card: int, captured: Cards, actions: Array, work: Work
) -> int:
    """Make a legal move by actions, each the highest that leads to it. Returns their number.

    It is 0 if the capture being built rules the move out. The search is depth first.
    """
    game = games[index]
    work.one_game[0] = game
    kind = family.kind_of(game, card)
    wanted = family.counts_of(game, captured)
    number = game.moves_made
    has_dead_ends = False
    depth = 0
    _enter(game, kind, wanted, work.path[0], work)
    while depth >= 0:
        step = work.path[depth]
        game.playing = step.playing
        game.taking = step.taking
        game.open_sums = step.open_sums
        if step.untried == 0:
            _note_dead_end(game, work)
            has_dead_ends = True
            depth -= 1
            continue
        action = highest_bit(step.untried)
        step.untried ^= 1 << action
        actions[depth] = action
        if family.apply_action(game, action):
            if family.counts_of(game, game.captured[number]) == wanted:
                break
            games[index] = work.one_game[0]
        elif wanted and not _is_dead_end(game, work):
            depth += 1
            _enter(game, kind, wanted, work.path[depth], work)
    if has_dead_ends:
        wipe(work.slots)
    return depth + 1


@compiled
def _enter(game: Game, kind: int, wanted: Counts, step: Any, work: Work) -> None:
    """Note where the capture stands, and which of the legal actions may lead on to `wanted`."""
    step.playing = game.playing
    step.taking = game.taking
    step.open_sums = game.open_sums
    step.untried = 0
    is_begun = game.playing != NO_KIND
    if is_begun and not _can_become(game, kind, wanted, work):
        return
    missing = wanted - game.taking if is_begun else family.one(game, kind)
    legal = family.legal_actions(game)
    while legal:
        action = lowest_bit(legal)
        legal &= legal - 1
        if missing == 0 or family.count(game, missing, action % len(work.one_preview[0].table)):
            step.untried |= 1 << action


@compiled
def _can_become(game: Game, kind: int, wanted: Counts, work: Work) -> bool:
    """Between two groups, the cards that are still to take must form groups themselves."""
    if game.playing != kind or not family.fits(game, game.taking, wanted):
        return False
    missing = wanted - game.taking
    if missing and game.taking and game.open_sums == 1:
        return family.is_capture(game, kind, family.table_now(game), missing, work)
    return True


@compiled
def _slot(game: Game, work: Work) -> int:
    """Of two that hold a dead end, until another takes their place."""
    return random_word(game.taking, game.open_sums) & (len(work.slots) - 2)


@compiled
def _note_dead_end(game: Game, work: Work) -> None:
    slot = _slot(game, work)
    work.slots[slot] = game.taking + 1
    work.slots[slot + 1] = game.open_sums


@compiled
def _is_dead_end(game: Game, work: Work) -> bool:
    slot = _slot(game, work)
    return work.slots[slot] == game.taking + 1 and work.slots[slot + 1] == game.open_sums
