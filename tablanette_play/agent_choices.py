"""Why an agent chose a move, beside the judge's opinion, and where two agents disagree."""

import dataclasses
from collections.abc import Mapping
from typing import TypeAlias

from agents.players.move_probabilities import MoveProbabilities, move_probabilities
from agents.players.searching import SearchAgent
from agents.search.endgame import WithEndgame, is_endgame, without_endgame
from agents.search.policy_search import PolicySearch
from tablanette_env import Agent, Card, Move, View
from tablanette_env.jit.seeds import derive_seed

from .catalog import AgentCatalog, blamed_on
from .hints import RatedMove, rate_move
from .judge import Judge
from .played_deal import PlayedDeal, seat_names

_Effect: TypeAlias = tuple[int, ...]


@dataclasses.dataclass(frozen=True)
class Option(RatedMove):
    probability: float | None  # the agent's own, if it has any
    advantage: float | None  # its own Q-value, less that of its best move
    is_chosen: bool


@dataclasses.dataclass(frozen=True)
class Explanation:
    number: int  # of the move in its deal, from 1
    seat: int
    hand: tuple[Card, ...]
    table: tuple[Card, ...]
    judge: str
    moves: list[Option]  # the judge's best first
    value: float | None  # the agent's own
    in_points: bool
    notes: list[str]


@dataclasses.dataclass(frozen=True)
class Choice:
    card: Card
    captured: tuple[Card, ...]
    value: float  # the judge's
    probabilities: tuple[float | None, float | None]  # that each of the two agents gives it


@dataclasses.dataclass(frozen=True)
class Disagreement:
    number: int
    seat: int
    hand: tuple[Card, ...]
    table: tuple[Card, ...]
    choices: tuple[Choice, Choice]
    gap: float  # the points between them


def explain_choice(
    played: PlayedDeal, number: int, view: View, chosen: Move, catalog: AgentCatalog
) -> Explanation:
    own, notes = _own_opinion(played, view, catalog)
    _, judge, values = catalog.judge(view.rules).value_moves(view, also=chosen)
    chances = _by_effect(view, own.probabilities if own else {})
    advantages = _by_effect(view, own.advantages or {} if own else {})
    options = [
        Option(
            **vars(rate_move(view, move, value, view.unseen)),
            probability=chances.get(_effect(view, move), 0.0) if own else None,
            advantage=advantages.get(_effect(view, move)),
            is_chosen=move == chosen,
        )
        for move, value in values.items()
    ]
    if own and (rest := 1 - sum(option.probability or 0 for option in options)) >= 0.005:
        notes.append(f"It gives {rest:.0%} to captures that are not listed.")
    value, in_points = (own.value, own.in_points) if own else (None, False)
    return Explanation(
        number, view.seat, view.hand, view.table, judge, options, value, in_points, notes
    )


def _own_opinion(
    played: PlayedDeal, view: View, catalog: AgentCatalog
) -> tuple[MoveProbabilities | None, list[str]]:
    shown = seat_names(played.names)[view.seat]
    if view.seat == played.person:
        return None, []
    if (name := catalog.find(played, view.seat)) is None:
        recorded = played.names[view.seat]
        return None, [f"For its own opinion, start the table with {recorded} on its command line."]
    agent = catalog.instance(name, view.rules)
    notes = []
    with blamed_on(shown, view):
        own = move_probabilities(agent, view)
    if own is None:
        return None, [f"{shown} gives no probabilities, only its move."]
    if _has_changed(name, view.seat, played, catalog):
        notes.append(f"{shown} has changed since this match began. This is its opinion now.")
    if isinstance(agent, WithEndgame) and is_endgame(view):
        notes.append("In the last batch the solver chooses for it, and not its network.")
    elif isinstance(without_endgame(agent), SearchAgent | PolicySearch):
        notes.append("It searches among its network's best moves, so it may choose another.")
    return own, notes


def disagreements(
    played: PlayedDeal, names: tuple[str, str], catalog: AgentCatalog
) -> list[Disagreement]:
    """Both are asked at every move of the deal. The most points between their choices come first.

    An agent that made a move is not asked again: a search or a sample could answer otherwise.
    """
    rules = played.start.rules
    found = []
    seated = [
        [_seated(name, seat, played, catalog) for seat in range(rules.players)] for name in names
    ]
    for number, (view, made) in enumerate(played.positions(), 1):
        agents = [each[view.seat] for each in seated]
        moves = []
        for name, agent in zip(names, agents, strict=True):
            with blamed_on(name, view):
                move = made if _has_played(name, view.seat, played, catalog) else agent.choose(view)
                view.sample_deal(0).play(move)
            moves.append(move)
        if _effect(view, moves[0]) != _effect(view, moves[1]):
            with blamed_on(" or ".join(names), view):
                own = [move_probabilities(agent, view) for agent in agents]
            first, second = _choices(view, moves, own, catalog.judge(rules))
            gap = abs(first.value - second.value)
            found.append(
                Disagreement(number, view.seat, view.hand, view.table, (first, second), gap)
            )
    return sorted(found, key=lambda each: -each.gap)


def _has_played(name: str, seat: int, played: PlayedDeal, catalog: AgentCatalog) -> bool:
    return catalog.find(played, seat) == name and not _has_changed(name, seat, played, catalog)


def _has_changed(name: str, seat: int, played: PlayedDeal, catalog: AgentCatalog) -> bool:
    return played.version(seat) not in (None, catalog.version(name))


def _seated(name: str, seat: int, played: PlayedDeal, catalog: AgentCatalog) -> Agent:
    agent = catalog.instance(name, played.start.rules)
    if hasattr(agent, "reset"):
        with blamed_on(name):
            agent.reset(derive_seed(seat, "disagreements"))
    return agent


def _choices(
    view: View, moves: list[Move], own: list[MoveProbabilities | None], judge: Judge
) -> list[Choice]:
    values = _by_effect(view, judge.value_moves(view, also=moves[0]).values)
    if _effect(view, moves[1]) not in values:  # on a crowded table
        values = _by_effect(view, judge.value_moves(view, also=moves[1]).values) | values
    first, second = (each and _by_effect(view, each.probabilities) for each in own)
    return [
        Choice(
            move.card,
            move.captured,
            values[effect := _effect(view, move)],
            (
                first.get(effect, 0.0) if first else None,
                second.get(effect, 0.0) if second else None,
            ),
        )
        for move in moves
    ]


def _effect(view: View, move: Move) -> _Effect:
    """Equal for moves that differ only in suits that score alike."""
    return view.rules.kind_of(move.card), *sorted(map(view.rules.kind_of, move.captured))


def _by_effect(view: View, figures: Mapping[Move, float]) -> dict[_Effect, float]:
    return {_effect(view, move): figure for move, figure in figures.items()}
