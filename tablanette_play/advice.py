"""Advice on a position from a real table."""

import collections
import dataclasses
import traceback
from collections.abc import Sequence
from typing import Any

import numpy as np

from agents import AgentError
from agents.io.files import stamp
from agents.search.action_values import DETERMINIZATIONS
from agents.search.match_value import margins
from tablanette_env import Agent, Card, Move, Rules, TablanetteError, View
from tablanette_env.game.descriptions import describe
from tablanette_env.game.rules import as_stored

from .hints import RatedMove, rate_move
from .judge import Judge, Valuation
from .moments import Moment, question
from .position import Position

FORMAT_VERSION = 1
_SAMPLES = 32  # of which unseen cards have been captured and forgotten
_NEGLIGIBLE = 0.1  # of a deal's usual margin: half a point in Tablić


@dataclasses.dataclass(frozen=True)
class Advice:
    rules: Rules
    hand: list[Card]
    table: list[Card]
    seen: list[Card]
    assumptions: list[str]
    judge: str  # "solver", "champion", "policy" or "search"
    judge_name: str
    moves: list[RatedMove]  # the best first; a value is the margin of the points still to be won
    agent_move: Move | None

    def to_dict(self) -> dict[str, Any]:
        move = self.agent_move and {
            "card": self.agent_move.card,
            "captured": self.agent_move.captured,
        }
        plain = dataclasses.asdict(self) | {"rules": as_stored(self.rules), "agent_move": move}
        return stamp("advice", FORMAT_VERSION) | plain


def advise(position: Position, judge: Judge, agent: Agent | None) -> Advice:
    """For the earliest moment that fits. If its best move is a mistake at another, it asks."""
    moment, *others = position.moments
    views = _views(position, moment)
    method, name, values = _mean_values(views, judge)
    best = next(iter(values))
    if any(_is_mistake(best, _views(position, other), judge) for other in reversed(others)):
        raise TablanetteError(question(position.moments))
    return Advice(
        position.rules,
        position.hand,
        position.table,
        position.seen,
        list(position.assumptions(moment)),
        method,
        name,
        [rate_move(views[0], move, value, position.unseen) for move, value in values.items()],
        None if agent is None else _usual_choice(agent, views),
    )


def _views(position: Position, moment: Moment) -> list[View]:
    samples = _SAMPLES if position.forgotten(moment) else position.rules.sides
    return [position.view(moment, seed) for seed in range(samples)]


def _mean_values(views: Sequence[View], judge: Judge, also: Move | None = None) -> Valuation:
    """Of the points that are still to be won."""
    means: dict[Move, float] = collections.defaultdict(float)
    for key, view in enumerate(views):
        valuation = judge.value_moves(view, also, 4 * DETERMINIZATIONS // len(views), key)
        won = float(margins(np.array(view.scores), 0))
        for move, value in valuation.values.items():
            means[move] += (value - won) / len(views)
    return valuation._replace(values=dict(sorted(means.items(), key=lambda pair: -pair[1])))


def _is_mistake(move: Move, views: Sequence[View], judge: Judge) -> bool:
    values = _mean_values(views, judge, also=move).values
    return max(values.values()) - values[move] > _NEGLIGIBLE * describe(views[0].rules).reward_scale


def _usual_choice(agent: Agent, views: Sequence[View]) -> Move:
    moves = collections.Counter[Move]()
    for view in views:
        try:
            moves[agent.choose(view)] += 1
        except (Exception, SystemExit) as error:
            details = "".join(traceback.format_exception(error))
            problem = f"The agent raised {type(error).__name__} in {view!r}."
            raise AgentError(f"{problem}\n\n{details}", view) from None
    return moves.most_common(1)[0][0]
