"""Replays finished deals from their logs, to see when each point was scored."""

from ..jit.arrays import Array
from ..jit.bits import lowest_bit
from ..jit.compiler import kernel
from .dealing import deal_batch_if_due
from .matches import CARDS_BONUS, score
from .play import make_move
from .seats import NOBODY


@kernel
def review_deals(
    games: Array, finished: Array, by_batch: Array, taken_at: Array, endings: Array
) -> None:
    """Play `games`, which are at their start, as `finished` went.

    `by_batch` (m, sides, batches) gets the points of each batch, without those for cards.
    `taken_at` (m, 64) gets the move that captured each card number. `endings` (k, moves) gets the
    positions before the last moves of the first k games.
    """
    for index in range(len(games)):
        game = games[index]
        log = finished[index]
        batch = 0
        for number in range(log.moves_made):
            if index < len(endings) and number >= log.moves_made - endings.shape[1]:
                endings[index, number - log.moves_made + endings.shape[1]] = game
            captured = log.captured[number]
            make_move(game, log.played[number] + 0, captured)
            while captured:
                taken_at[index, lowest_bit(captured)] = number
                captured &= captured - 1
            if game.to_move == NOBODY:
                for side in range(game.sides):
                    points = score(game.tally, side) - game.tally[CARDS_BONUS, side]
                    for earlier in range(batch):
                        points -= by_batch[index, side, earlier]
                    by_batch[index, side, batch] = points
                batch += 1
                deal_batch_if_due(game)
