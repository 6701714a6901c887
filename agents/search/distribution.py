"""Any agent's probability of each whole move, in a batch of games.

Moves go by kind, so two that differ only in suits that never matter are one move.
"""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from tablanette_env import Agent, Games, IllegalMoveError, Move, TablanetteError, View
from tablanette_env.batch.lineup import (
    NO_BOT,
    AgentCall,
    Lineup,
    acts_on_batches,
    engine_bot,
    note_call,
)
from tablanette_env.engine.api import CAPTURES_WEIGHED, MOVE, RANDOM, room_for
from tablanette_env.errors import shown
from tablanette_env.game.descriptions import describe, workspace_of
from tablanette_env.game.record import play_move
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.features import list_actions

from .compiled import distribution as kernels
from .endgame import WithEndgame, effect_of, is_endgame, move_of

BEAM_WIDTH = 32  # unfinished captures that are followed in a game, after each action
_TOLERANCE = 1e-4  # of the sum of a user's probabilities


class Distribution(NamedTuple):
    """The moves that have a chance. Those of one game lie together, and the games are in order."""

    games: Array  # (moves,) int64: the number of each move's game
    moves: Array  # (moves,) MOVE records, whose `value` is the probability


class LegalLogits(NamedTuple):
    starts: Array  # (games + 1,) int64: each game's first entry, and then the number of entries
    actions: Array  # (entries,) int64, in order within a game
    logits: Array  # (entries,) float64


ActionPolicy: TypeAlias = Callable[[Games], LegalLogits]


class HasDistribution(ABC):
    """An agent that gives its probabilities for many games at once."""

    @abstractmethod
    def distribution(self, games: Games, sampling: bool, beam: float) -> Distribution:
        """As `move_distribution`."""

    def action_policy(self) -> ActionPolicy | None:
        """If `distribution` is `of_actions` of one, which a likelihood need follow only in part."""
        return None


def move_distribution(
    agent: Agent, games: Games, sampling: bool = False, beam: float = BEAM_WIDTH
) -> Distribution:
    """How `agent` plays for the seat to move in each game. The games stay as they are.

    With `sampling`, a network draws from its softmax even if it would not in play. Only the `beam`
    likeliest unfinished captures are followed, so on a crowded table a sum may fall short of 1.
    An agent that only chooses is asked once in each game, and that move has probability 1.
    """
    if isinstance(agent, WithEndgame):
        return _with_endgame(agent, games, sampling, beam)
    if (bot := engine_bot(agent)) == RANDOM:
        return of_actions(_uniform, games, True, beam)
    if bot != NO_BOT:
        return _ties(bot, games)
    if isinstance(agent, HasDistribution) and acts_on_batches(agent):
        return agent.distribution(games, sampling, beam)
    if acts_on_batches(agent):
        return as_played(agent, games)
    return of_views(agent, views_in(games))


def move_likelihoods(
    agent: Agent, games: Games, moves: Array, sampling: bool = False, beam: float = BEAM_WIDTH
) -> Array:
    """(games,): the probability that `agent` makes this MOVE record, in each game."""
    is_batched = isinstance(agent, HasDistribution) and acts_on_batches(agent)
    if sampling and is_batched and (policy := cast("HasDistribution", agent).action_policy()):
        owners, found = of_actions(policy, games, sampling, beam, towards=moves)
    else:
        owners, found = move_distribution(agent, games, sampling, beam)
    is_it = (found["kind"] == moves["kind"][owners]) & (found["taken"] == moves["taken"][owners])
    return np.bincount(owners[is_it], found["value"][is_it], len(games))


def softmax_in(agent: Agent, view: View, beam: float = BEAM_WIDTH) -> dict[Move, float]:
    """With `sampling`, for one view. The move of its most probable actions is always among them."""
    games = Games.from_state(view.rules, view.state)
    moves = move_distribution(agent, games, True, beam).moves
    if (
        beam > 1 and moves["value"].sum() < 1 - _TOLERANCE
    ):  # the narrowest beam follows those actions
        moves = np.concatenate([move_distribution(agent, games, True, beam=1).moves, moves])
    return {move_of(view, kind, taken): chance for kind, taken, chance in moves.tolist()}


def knows_probabilities(agent: Agent) -> bool:
    """If not, its distribution is one draw of whatever randomness it has."""
    if isinstance(agent, WithEndgame):
        return knows_probabilities(agent.inner)
    is_batched = isinstance(agent, HasDistribution) and acts_on_batches(agent)
    return is_batched or engine_bot(agent) != NO_BOT or _offers_probabilities(agent)


def of_actions(
    policy: ActionPolicy, games: Games, sampling: bool, beam: float, towards: Array | None = None
) -> Distribution:
    """Of a policy that builds a move from actions. The orders of a capture's actions add up.

    `towards` has a MOVE record for each game. Captures by any other card are then left unfinished.
    """
    steps = np.empty(0, kernels.STEP)
    whole = []
    while True:
        made, steps = _take_actions(policy, games, steps, sampling)
        whole.append(made.view(np.uint8))  # far faster to join than by field
        if towards is not None:
            wanted = towards[steps["owner"]]
            steps = steps[(steps["kind"] == wanted["kind"]) & (wanted["taken"] != 0)]
        if not len(steps):
            break
        steps = _likeliest(_merged(steps), beam)
        games = games.fork(steps["row"])
        games.step(steps["action"])
    if len(whole) > 1:
        made = _merged(np.concatenate(whole).view(kernels.STEP))
    moves = np.empty(len(made), MOVE)
    moves["kind"] = made["kind"]
    moves["taken"] = made["taken"]
    moves["value"] = made["probability"]
    return Distribution(made["owner"].copy(), moves)


def as_played(agent: Agent, games: Games) -> Distribution:
    """Of an agent that acts on batches, and is taken to be deterministic."""
    played = Games.from_state(games.rules, games.fork(games.indices).state_with_hidden_cards)
    played.threads = games.threads
    for seat in np.unique(games.to_move).tolist():
        lineup = Lineup(played, [agent], whole_match=False)
        lineup.seated[games.to_move == seat, seat] = 0
        lineup.advance()
    moves = np.ones(len(games), MOVE)
    kernels.read_last_moves(played.state_with_hidden_cards, moves)
    return Distribution(games.indices, moves)


def of_views(agent: Agent, views: Sequence[View]) -> Distribution:
    """Of an agent that is asked about one view at a time."""
    return of_moves(views, [ask(agent, view) for view in views])


def ask(agent: Any, view: View) -> Mapping[Move, float]:
    """Its `probabilities(view)` if it has that, or else the move that it chooses. Checked."""
    method = "probabilities" if _offers_probabilities(agent) else "choose"
    source = f"{type(agent).__name__}.{method}"
    try:
        answer = getattr(agent, method)(view)
    except (Exception, SystemExit) as error:
        error.add_note(f"{source} was asked about {view!r}.")
        note_call(error, AgentCall(agent, [view], None))
        raise
    pairs = [(answer, 1.0)] if method == "choose" else _checked_pairs(source, answer)
    for move, _ in pairs:
        try:
            play_move(view.state.copy(), 0, move)
        except IllegalMoveError as error:
            raise IllegalMoveError(f"{source} gave a bad move. {error} It saw {view!r}.") from None
    return dict(pairs)


def of_moves(views: Sequence[View], answers: Sequence[Mapping[Move, float]]) -> Distribution:
    """From the probabilities of real moves, for each view."""
    rows = []
    moves = []
    for row, (view, answer) in enumerate(zip(views, answers, strict=True)):
        by_kind: dict[tuple[int, int], float] = {}
        for move, probability in answer.items():
            effect = effect_of(view, move)
            by_kind[effect] = by_kind.get(effect, 0.0) + probability
        rows += [row] * len(by_kind)
        moves += [(*effect, probability) for effect, probability in by_kind.items()]
    return Distribution(np.array(rows, np.int64), np.array(moves, MOVE))


def owners_of(starts: Array) -> Array:
    """The game of each entry."""
    return np.arange(len(starts) - 1).repeat(np.diff(starts))


def views_in(games: Games) -> list[View]:
    """Of the seats to move."""
    return [games.view(index, seat) for index, seat in enumerate(games.to_move.tolist())]


def joined(parts: Sequence[Distribution]) -> Distribution:
    """Parts that number the same games, as one."""
    if len(parts) == 1:
        return parts[0]
    games = np.concatenate([part.games for part in parts])
    order = games.argsort(kind="stable")
    return Distribution(games[order], np.concatenate([part.moves for part in parts]).take(order))


def _offers_probabilities(agent: Agent) -> bool:
    return not acts_on_batches(agent) and callable(getattr(agent, "probabilities", None))


def _checked_pairs(source: str, answer: Any) -> list[tuple[Move, float]]:
    """Those with a chance, scaled to a sum of exactly 1."""
    values = list(answer.values()) if isinstance(answer, Mapping) else []
    are_chances = all(isinstance(value, numbers.Real) and float(value) >= 0 for value in values)
    if not are_chances or not abs(math.fsum(values) - 1) <= _TOLERANCE:
        raise TablanetteError(
            f"{source} must return a dict from moves to probabilities that sum to 1, not "
            f"{shown(answer)}."
        )
    total = math.fsum(values)
    return [(move, value / total) for move, value in answer.items() if value]


def _with_endgame(agent: WithEndgame, games: Games, sampling: bool, beam: float) -> Distribution:
    is_last_batch = games.state_with_hidden_cards["stock_size"] == 0
    is_solved = is_last_batch & (is_last_batch.any() and is_endgame(_a_view(games, is_last_batch)))
    parts = []
    if is_solved.any():
        found = of_views(agent, views_in(games.fork(is_solved)))
        parts.append(found._replace(games=games.indices[is_solved][found.games]))
    if not is_solved.all():
        found = move_distribution(agent.inner, games.fork(~is_solved), sampling, beam)
        parts.append(found._replace(games=games.indices[~is_solved][found.games]))
    return joined(parts)


def _a_view(games: Games, among: Array) -> View:
    return games.view(int(among.argmax()), 0)


def _uniform(games: Games) -> LegalLogits:
    records = games.state_with_hidden_cards
    starts, actions = list_actions(describe(games.rules), records, games.indices)
    return LegalLogits(starts, actions, np.zeros(len(actions)))


def _ties(bot: int, games: Games) -> Distribution:
    records = games.state_with_hidden_cards
    legal = np.empty(room_for(CAPTURES_WEIGHED), MOVE)
    room = 4 * len(games)
    while True:
        rows = np.empty(room, np.int64)
        moves = np.empty(room, MOVE)
        found = kernels.list_ties(records, bot, legal, rows, moves, workspace_of(records))
        if found <= room:
            return Distribution(rows[:found], moves[:found])
        room = found


def _take_actions(
    policy: ActionPolicy, games: Games, earlier: Array, sampling: bool
) -> tuple[Array, Array]:
    """STEP records: the whole moves, and the unfinished captures."""
    records = games.state_with_hidden_cards
    legal = policy(games)
    spare = np.empty(1, records.dtype)
    whole, unfinished = np.empty((2, len(legal.actions)), kernels.STEP)
    made, begun = kernels.take_actions(records, earlier, *legal, sampling, spare, whole, unfinished)
    return whole[:made], unfinished[:begun]


def _merged(steps: Array) -> Array:
    merged = np.empty_like(steps)
    return merged[: kernels.merge_steps(steps, steps["owner"].argsort(kind="stable"), merged)]


def _likeliest(steps: Array, beam: float) -> Array:
    """The `beam` likeliest in each game."""
    owners = steps["owner"]
    if len(steps) <= beam or np.bincount(owners).max() <= beam:
        return steps
    ranks = np.arange(len(owners)) - owners.searchsorted(owners)
    return steps[np.lexsort((-steps["probability"], owners))[ranks < beam]]
