"""The kernels that list an agent's moves with their probabilities, in a batch of games."""

import math
from typing import Any

import numpy as np

from tablanette_env.engine.api import (
    CAPTURES_WEIGHED,
    WORST,
    Game,
    bot_value,
    family,
    list_moves,
    next_hand,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

# Where an action leads: to a whole move, or to a capture that is not finished
STEP = np.dtype(
    [
        ("owner", np.int64),  # the game that was asked about
        ("row", np.int64),  # the copy of it in which the action is taken
        ("action", np.int64),
        ("kind", np.int64),
        ("taken", np.int64),
        ("open_sums", np.int64),  # 0 for a whole move
        ("probability", np.float64),  # of all the actions that lead here
    ]
)


@kernel
def take_actions(
    games: Array,
    earlier: Array,
    starts: Array,
    actions: Array,
    logits: Array,
    sampling: bool,
    spare: Array,
    whole: Array,
    unfinished: Array,
) -> tuple[int, int]:
    """Follow each action that has a chance into STEP `whole` or `unfinished`, and count those.

    Game i has the `actions` and `logits` from `starts[i]` on, and was reached by STEP `earlier[i]`,
    if that has any rows. `spare` is (1,) scratch for a game.
    """
    made = begun = 0
    for row in range(len(games)):
        best = starts[row]
        for entry in range(starts[row], starts[row + 1]):
            best = entry if logits[entry] > logits[best] else best
        first = starts[row] if sampling else best
        end = starts[row + 1] if sampling else best + 1
        total = 0.0
        for entry in range(first, end):
            total += math.exp(logits[entry] - logits[best])
        reach = earlier[row].probability if len(earlier) else 1.0
        for entry in range(first, end):
            probability = reach * math.exp(logits[entry] - logits[best]) / total
            if probability == 0:
                continue
            spare[0] = games[row]
            is_whole = family.apply_action(spare[0], actions[entry])
            step = whole[made] if is_whole else unfinished[begun]
            step.owner = earlier[row].owner if len(earlier) else row
            step.row = row
            step.action = actions[entry]
            step.probability = probability
            _note_outcome(spare[0], is_whole, step)
            made += is_whole
            begun += not is_whole
    return made, begun


@compiled
def _note_outcome(game: Game, is_whole: bool, step: Any) -> None:
    step.kind = game.playing
    step.taken = game.taking
    step.open_sums = game.open_sums
    if is_whole:
        step.kind = family.kind_of(game, game.played[game.moves_made - 1] + 0)
        step.taken = family.counts_of(game, game.captured[game.moves_made - 1])


@kernel
def merge_steps(steps: Array, order: Array, merged: Array) -> int:
    """Add up the STEP `steps` that lead to one place, and count those. `order` is by owner."""
    filled = first = 0
    for number in order:
        step = steps[number]
        if filled and merged[filled - 1].owner != step.owner:
            first = filled
        place = first
        while place < filled and not _is_alike(merged[place], step):
            place += 1
        if place < filled:
            merged[place].probability += step.probability
        else:
            merged[filled] = step
            filled += 1
    return filled


@compiled
def _is_alike(step: Any, other: Any) -> bool:
    is_same_capture = step.taken == other.taken and step.kind == other.kind
    return is_same_capture and step.open_sums == other.open_sums


@kernel
def read_last_moves(games: Array, moves: Array) -> None:
    """Fill MOVE `moves` with the kinds of each game's latest move."""
    for row in range(len(games)):
        game = games[row]
        moves[row].kind = family.kind_of(game, game.played[game.moves_made - 1] + 0)
        moves[row].taken = family.counts_of(game, game.captured[game.moves_made - 1])


@kernel
def list_ties(games: Array, bot: int, legal: Array, rows: Array, moves: Array, work: Array) -> int:
    """Fill MOVE `moves` with those that `bot` values most, and `rows` with their games.

    Returns how many there are, which may be more than had room. `legal` is MOVE scratch.
    """
    found = 0
    for row in range(len(games)):
        game = games[row]
        table = family.table_now(game)
        reply = next_hand(game)
        listed = list_moves(game, CAPTURES_WEIGHED, legal, work[0])[0]
        highest = WORST
        ties = 0
        for number in range(listed):
            move = legal[number]
            value = bot_value(game, bot, reply, move.kind, table, move.taken, highest, work[0])
            if value > highest:
                highest = value
                ties = 0
            if value == highest:
                legal[ties] = move
                ties += 1
        for number in range(ties):
            if found < len(moves):
                rows[found] = row
                moves[found] = legal[number]
                moves[found].value = 1 / ties
            found += 1
    return found
