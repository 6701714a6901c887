"""Plays a block: consecutive decks between two entrants, the unit of work that is cached."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tablanette_env import Agent, Rules
from tablanette_env.batch.lineup import Lineup
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array

from ..io.tensor_file import Tensors
from ..search.endgame import points_lost
from .faults import Fault, Forfeit
from .mirror import MirroredGames, first_seed
from .records import LOG

SOLVED_DECKS = 100  # the first decks of a two-player pairing, whose last batches the solver checks


@dataclasses.dataclass(frozen=True)
class Block:
    """Decks `first` to `first + decks - 1`, each played once with `agent` on each side."""

    agent: int  # an index into the entrants
    opponent: int
    first: int
    decks: int
    whole_match: bool = False


class ArenaConfig(NamedTuple):
    """What all the blocks of a tournament share."""

    rules: Rules
    seed: int
    decks: str  # "test", "validation" or "training"
    keep_going: bool
    time_limit: float


def play_block(
    config: ArenaConfig, block: Block, agent: Agent, opponent: Agent
) -> tuple[Tensors, list[Fault]]:
    """Arrays with a row for each game, deck by deck, and the faults. With any, no arrays.

    Arrays by side list the agent's side first. For deals:

    - `points`, `card_points`, `sweep_points`, `cards_bonus`, `sweeps`: (games, sides) int16
    - `by_batch`: (games, sides, batches) int16, the points scored in each batch
    - `lost`: (games, sides) int16, points lost against the solver in the last batch, or -1
    - `taken_at`, and those of `records.LOG` that the game has

    For matches, only `won`: (games, sides) bool. Both have `seconds` and `moves`, (2,) by entrant.
    """
    seed = first_seed(config.seed, config.decks, block.whole_match)
    mirror = MirroredGames(config.rules, agent, opponent, seed, block.whole_match)
    parts = []
    faults = list[Fault]()
    for numbers, lineup in mirror.rounds(block.first, block.decks):
        start = lineup.games.state_with_hidden_cards.copy()
        faults += _play_to_the_end(lineup, config.keep_going)
        if not faults:
            parts.append(_game_arrays(lineup, start, numbers))
        elif not config.keep_going:
            break
    if faults:
        return {}, faults
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return arrays | {"seconds": mirror.seconds, "moves": mirror.moves}, []


def _play_to_the_end(lineup: Lineup, keep_going: bool) -> Iterator[Fault]:
    """Play every game to its end, or to a forfeit, which ends that game alone."""
    while True:
        try:
            return lineup.advance()
        except Forfeit as forfeit:
            yield forfeit.fault
        if not keep_going or lineup.asked is None:
            return
        lineup.abandon(lineup.asked)


def _game_arrays(lineup: Lineup, start: Array, numbers: Array) -> Tensors:
    games = lineup.games
    sides = lineup.games.rules.sides
    decks, own = np.divmod(numbers, sides)
    order = (own[:, None] + np.arange(sides)) % sides
    if lineup.whole_match:
        return {"won": games.winner[:, None] == order}

    finished = games.state_with_hidden_cards
    game = describe(games.rules)
    batches = games.rules.batch_sizes
    by_batch = np.zeros((len(games), sides, max(map(len, game.batch_sizes.values()))), np.int16)
    taken_at = np.full((len(games), 64), game.deal_length, dtype=np.uint8)
    is_solvable = games.rules.players == 2 and not games.rules.undealt
    solved = np.count_nonzero(decks < SOLVED_DECKS) if is_solvable else 0
    endings = np.empty((solved, 2 * batches[-1]), game.record)
    game.kernels.review_deals(start, finished, by_batch, taken_at, endings)
    lost = np.full((len(games), sides), -1, dtype=np.int16)
    for row, positions in enumerate(endings):
        lost[row] = points_lost(positions, finished["totals"][row])

    tally = games.tally()
    by_side = {"points": tally.points, "by_batch": by_batch, "lost": lost}
    by_side |= {name: getattr(tally, name) for name in tally._fields if name != "cards"}
    rows = np.arange(len(games))[:, None]
    arrays = {name: values[rows, order].astype(np.int16) for name, values in by_side.items()}
    log = {name: finished[name].copy() for name in LOG if name in (game.record.names or ())}
    return arrays | log | {"taken_at": taken_at}
