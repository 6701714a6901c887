"""Plays two entrants on the same decks, once from each side."""

from typing import NamedTuple

import numpy as np

from tablanette_env import Agent, Games, Rules
from tablanette_env.engine.state import DEAL_LENGTH, Array
from tablanette_env.lineup import Lineup, acts_on_batches, separate_instance
from tablanette_env.seeds import derive_seed

BLOCK = 1024  # games in play at once, which bounds memory however many decks there are
AGENT, OPPONENT = 0, 1


class Played(NamedTuple):
    """Arrays are (decks, sides), by the side that the agent had. `other_*` average the rest."""

    points: Array
    other_points: Array
    sweeps: Array
    other_sweeps: Array
    won: Array
    seconds_per_move: tuple[float, float]  # the agent's and the opponent's


def play_mirrored(
    rules: Rules, agent: Agent, opponent: Agent, decks: int, seed: int, whole_match: bool = False
) -> Played:
    """Deck i is that of `Deal(rules, seed + i)`. An entrant fills every seat of its sides."""
    entrants = [agent, separate_instance(opponent) if _is_shared(agent, opponent) else opponent]
    total = decks * rules.sides
    # An agent that is asked game by game gains nothing from a block, and would need many copies.
    block = BLOCK if all(map(acts_on_batches, entrants)) else 1
    columns = np.empty((5, total), dtype=np.float32)
    seconds, deals = np.zeros(2), 0
    lineup = None
    for first in range(0, total, block):
        numbers = np.arange(first, min(first + block, total))
        if lineup is None or len(lineup.games) != len(numbers):
            lineup = _make_lineup(rules, entrants, len(numbers), whole_match)
        columns[:, numbers] = _play_block(lineup, numbers, seed)
        seconds += lineup.seconds
        lineup.seconds = [0.0, 0.0]
        deals += int(lineup.games.deal_number.sum()) + len(numbers)

    moves = deals * DEAL_LENGTH * np.array([1, rules.sides - 1]) / rules.sides
    own_time, other_time = (seconds / moves).tolist()
    points, others, sweeps, other_sweeps, won = columns.reshape(5, decks, rules.sides)
    return Played(points, others, sweeps, other_sweeps, won, (own_time, other_time))


def _is_shared(agent: Agent, opponent: Agent) -> bool:
    return agent is opponent and not acts_on_batches(agent)


def _make_lineup(rules: Rules, entrants: list[Agent], size: int, whole_match: bool) -> Lineup:
    lineup = Lineup(Games(rules, size, seed=0), entrants, whole_match)
    seats = rules.players // rules.sides
    lineup.prepare_copies(AGENT, seats)
    lineup.prepare_copies(OPPONENT, rules.players - seats)
    return lineup


def _play_block(lineup: Lineup, numbers: Array, seed: int) -> list[Array]:
    """Game number n is deck n // sides, with the agent on side n % sides."""
    games, rules = lineup.games, lineup.games.rules
    decks, sides = np.divmod(numbers, rules.sides)
    games.reset([seed + deck for deck in decks.tolist()])
    is_own = np.arange(rules.players) % rules.sides == sides[:, None]
    lineup.seated[:] = np.where(is_own, AGENT, OPPONENT)
    lineup.keys[:] = derive_seed(seed, "agents") + numbers
    lineup.begin_deal(np.arange(len(games)))
    lineup.advance()

    is_own = is_own[:, : rules.sides]
    tally = games.tally(whole_match=True)
    points, other_points = tally.points[is_own], tally.points[~is_own].reshape(len(games), -1)
    sweeps, other_sweeps = tally.sweeps[is_own], tally.sweeps[~is_own].reshape(len(games), -1)
    won = games.winner == sides if lineup.whole_match else points > other_points.max(axis=1)
    return [points, other_points.mean(axis=1), sweeps, other_sweeps.mean(axis=1), won]
