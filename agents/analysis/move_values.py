"""A judge's value of each legal move in a view."""

from __future__ import annotations

import dataclasses
import itertools

import numpy as np

from tablanette_env import Move, Rules, View
from tablanette_env.errors import whole_number
from tablanette_env.game.deal import read_turn
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed
from tablanette_env.system.printing import printable

from ..io.text import aligned, interval_notes, plus_minus
from ..players.identity import default_name
from ..players.loading import AgentLike, check_rules, load
from ..players.with_search import default_valuer, valuer_of
from ..search.action_values import DETERMINIZATIONS, Valuer, candidate_moves, sampled_values
from ..stats.intervals import Interval, mean_interval

MAX_MOVES = 256
MAX_SAMPLES = 16_384
_ROUNDS = 16  # The determinizations of a round share a proposal, so the round is the unit.


@dataclasses.dataclass(frozen=True)
class MoveValue:
    move: Move
    value: float  # the margin with which the deal is expected to end
    value_ci: Interval | None
    loss: float  # the first move's value less this one's
    loss_ci: Interval | None


@dataclasses.dataclass(frozen=True, repr=False)
class MoveValues:
    """What `move_values` found. Printing it gives the table.

    The intervals cover the sampling of hidden cards, and not the judge's own errors.
    """

    method: str  # "champion", "policy", "search", or "solver", whose values are exact
    moves: list[MoveValue]  # the best first
    is_complete: bool  # False on a table with over 256 moves, of which only some are valued

    def __repr__(self) -> str:
        rows = [
            {
                "move": str(each.move),
                "value": plus_minus(each.value, each.value_ci),
                "loss": plus_minus(each.loss, each.loss_ci, ""),
            }
            for each in self.moves
        ]
        note = f"Expected margins, by the {self.method}."
        note += " The table allows many more moves." * (not self.is_complete)
        intervals = (ci for each in self.moves for ci in (each.value_ci, each.loss_ci))
        return printable("\n".join([*aligned(rows), note, *interval_notes(intervals, "samples")]))


def move_values(
    view: View, *, judge: AgentLike | None = None, samples: int = DETERMINIZATIONS, seed: int = 0
) -> MoveValues:
    """The expected margin after each legal move of the seat to move, from its view alone.

    `judge` is any model, policy or bot, or "search". By default it is the shipped champion, or
    `search` in Xeri, Scopa and short games.
    All moves are rolled out in the same `samples` determinizations. The last batch
    of two players is solved exactly.
    """
    valuer = read_judge(judge, read_turn(view).rules)
    samples = read_samples(samples)
    seed = whole_number("seed", seed, 0)
    moves = list(itertools.islice(view.legal_moves(), MAX_MOVES + 1))
    is_complete = len(moves) <= MAX_MOVES
    moves = moves if is_complete else candidate_moves(view)
    method, values = values_by_round(view, valuer, moves, samples, seed)
    order = np.argsort(-values.mean(axis=0), kind="stable")
    best = values[:, order[0]]
    valued = []
    for n in order:
        loss = (0.0, (0.0, 0.0)) if n == order[0] else estimated(method, best - values[:, n])
        valued.append(MoveValue(moves[n], *estimated(method, values[:, n]), *loss))
    return MoveValues(method, valued, is_complete)


def read_samples(samples: object) -> int:
    return whole_number("samples", samples, _ROUNDS, MAX_SAMPLES)


def read_judge(judge: AgentLike | None, rules: Rules) -> Valuer:
    if judge is None:
        return default_valuer(rules)
    agent = load(judge)
    check_rules(agent, rules)
    return valuer_of(agent, default_name(judge, agent), rules)


def values_by_round(
    view: View,
    valuer: Valuer,
    moves: list[Move],
    samples: int,
    seed: int,
    rounds: int = _ROUNDS,
) -> tuple[str, Array]:
    """The method, and (rounds, moves) independent estimates. The solver has one exact round."""
    found = []
    for number in range(rounds):
        key = derive_seed(seed, f"move values {number}") >> 1
        method, values = sampled_values(view, valuer, moves, samples // rounds, key)
        found.append(values.mean(axis=0))
        if method == "solver":
            break
    return method, np.array(found)


def estimated(method: str, by_round: Array) -> tuple[float, Interval | None]:
    mean = float(by_round.mean())
    return mean, (mean, mean) if method == "solver" else mean_interval(by_round)
