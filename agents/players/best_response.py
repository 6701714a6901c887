"""A search that knows its opponent's policy. Its margin is a lower bound on exploitability.

It is a local best response (Lisý and Bowling, arXiv 1612.07547). It calls the opponent on games of
its own making, to learn which hands fit that opponent's moves and how it will reply.
"""

import copy
import functools
from typing import Any

import numpy as np

from tablanette_env import Agent, Games, Move, Rules, TablanetteError, View
from tablanette_env.batch.agent import SeededAgent
from tablanette_env.batch.lineup import VACANT, Lineup, acts_on_batches
from tablanette_env.engine.api import MOVE, NOBODY, counts_of, kind_of, workspace
from tablanette_env.errors import whole_number
from tablanette_env.game.deal import read_turn
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed

from ..nn.compiled.positions import MAX_MOVES, POSITION
from ..nn.model import Model
from ..search.budgets import SampleBudget
from ..search.compiled import best_response as kernels
from ..search.critic_guide import shortlist
from ..search.endgame import affordable, is_endgame, move_of, solver_move, without_endgame
from ..search.loop import Candidates, Returns, search
from ..search.match_value import margins
from ..search.search_root import SearchRoot
from .policy import PolicyAgent
from .shipped import shipped_critic
from .whole_moves import WholeMoveAgent

DEFAULT_SAMPLES, MAX_SAMPLES = 128, 65_536  # of the hidden cards, for one move
_ROUND = 64  # samples between rounds of elimination
_PROPOSALS = 8  # for each sample that is wanted
_STANDARD_ERRORS = 2.0
_MAX_POSITIONS = 20_000  # at one depth of the last batch's tree


def can_be_searched(target: Agent, rules: Rules) -> bool:
    return shipped_critic(rules) is not None and acts_on_batches(without_endgame(target))


def _critic_for(rules: Rules) -> Model:
    if (model := shipped_critic(rules)) is None:
        raise TablanetteError(
            f"The search probe needs the champion's critic, and {rules} has none. Use the "
            "probe training."
        )
    return model


class BestResponse(SeededAgent):
    """For a table at which `target` has every seat of the other sides."""

    name = "best response"

    def __init__(self, target: Agent, samples: int = DEFAULT_SAMPLES) -> None:
        self._target = without_endgame(target)
        self._target_solves = self._target is not target
        if not acts_on_batches(self._target):
            raise TablanetteError(
                "The search probe calls its target on thousands of games at once, so it takes a "
                "trained model, champion-net, an agent from from_policy, or random, greedy or "
                "counter. For any other agent, use the probe training."
            )
        self._samples = whole_number("samples", samples, 1, MAX_SAMPLES)
        super().__init__(0)

    def check_rules(self, rules: Rules) -> None:
        _critic_for(rules)

    def choose(self, view: View) -> Move:
        if is_endgame(read_turn(view)):
            if not self._target_solves and (move := self._exploit_ending(view)):
                return move
            if move := solver_move(view):
                return move
        model = _critic_for(view.rules)
        candidates = shortlist(view, SearchRoot(model, view, True))
        moves = candidates.moves
        best = self._search(view, model, candidates) if len(moves) > 1 else moves[0]
        return move_of(view, best["kind"], best["taken"])

    def _search(self, view: View, model: Model, candidates: Candidates) -> Any:
        wanted = affordable(self._samples, view.state)
        games = self.sample_games(view, _PROPOSALS * wanted)
        unused = iter(games.indices)  # one that was used again would count as fresh evidence
        budget = SampleBudget(min(wanted, len(games)), _ROUND, _STANDARD_ERRORS, min_samples=1)

        def sample(number: int) -> Games:
            return games.fork(np.fromiter(unused, np.int64, number))

        return search(candidates, sample, functools.partial(self._evaluate, view, model), budget)

    def _evaluate(self, view: View, model: Model, samples: Games, moves: Array) -> Returns:
        """The model and the target play to the batch's end, where the critic takes over."""
        rollouts = samples.fork(samples.indices.repeat(len(moves)))
        games = rollouts.state_with_hidden_cards
        kernels.make_moves(games, np.tile(moves, len(samples)))
        sides = np.arange(view.rules.players) % view.rules.sides
        self._play(rollouts, [self._target, WholeMoveAgent(model)], sides == view.side, len(moves))
        values = np.empty(len(rollouts))
        position = np.empty(1, POSITION)
        kernels.predict_margins(model.packed.net, games, view.side, position, values, workspace())
        return Returns(values.reshape(-1, len(moves)))

    def sample_games(self, view: View, proposals: int) -> Games:
        """Those of some uniform guesses at the hidden cards in which the target repeats its moves.

        This is rejection sampling, so they follow the exact posterior. A move that no guess
        explains is passed over.
        """
        games = Games.from_state(view.rules, view.state).fork(np.zeros(proposals, np.int64))
        record = view.state[0]
        games.determinize(seed=self._key())
        now = len(view.moves)
        for number in range(now - now % (view.rules.players * record["batch_size"]), now):
            seat = (view.seat - now + number) % view.rules.players
            if seat % view.rules.sides != view.side:
                earlier = games.copy()
                agrees = np.empty(len(games), np.bool_)
                kernels.take_back(
                    games.state_with_hidden_cards,
                    number,
                    earlier.state_with_hidden_cards,
                    workspace(),
                )
                self._play_once(earlier, self._target, seat)
                made = kind_of(int(record["played"][number])), counts_of(record["captured"][number])
                kernels.has_made(earlier.state_with_hidden_cards, *made, agrees)
                games = games.fork(agrees) if agrees.any() else games
        return games

    def _exploit_ending(self, view: View) -> Move | None:
        """Try all its own moves to the deal's end, each with the target's most probable reply."""
        games = Games.from_state(view.rules, view.state.copy())
        target = _without_sampling(self._target)
        levels = []
        while games.to_move[0] != NOBODY:
            if games.to_move[0] != view.seat:
                self._play_once(games, target, 1 - view.seat)
                continue
            moves = np.empty(len(games) * MAX_MOVES, MOVE)
            counts = np.empty(len(games), np.int64)
            kernels.list_all_moves(games.state_with_hidden_cards, moves, counts, workspace())
            if counts.sum() > _MAX_POSITIONS:
                return None
            levels.append((moves[: counts.sum()].copy(), counts))
            games = games.fork(np.arange(len(games)).repeat(counts))
            kernels.make_moves(games.state_with_hidden_cards, moves)
        values = margins(games.scores, view.side)
        for _, counts in levels[:0:-1]:
            values = np.maximum.reduceat(values, counts.cumsum() - counts)
        best = levels[0][0][values.argmax()]
        return move_of(view, best["kind"], best["taken"])

    def _play_once(self, games: Games, agent: Agent, seat: int) -> None:
        self._play(games, [agent], np.where(np.arange(games.rules.players) == seat, 0, VACANT), 1)

    def _play(self, games: Games, agents: list[Agent], seated: Array, alike: int) -> None:
        """To the batch's end or a vacant seat. Runs of `alike` games share their random numbers."""
        lineup = Lineup(games, agents, whole_match=False)
        numbers = np.arange(len(games))
        lineup.seated[:] = seated
        lineup.keys[:] = derive_seed(self._key(), "agents") + numbers // alike
        lineup.begin_deal(numbers)
        lineup.advance()


def _without_sampling(agent: Agent) -> Agent:
    agent = copy.copy(agent)
    if isinstance(agent, PolicyAgent):
        agent.sample = False
    elif isinstance(agent, WholeMoveAgent):
        agent.options = agent.options | {"sample": False}
    return agent
