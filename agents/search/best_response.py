"""A search that knows its opponent's policy: a local best response.

See Lisý and Bowling, arXiv 1612.07547. It calls the opponent on games of its own making, to learn
which hands fit that opponent's moves and how it will reply.
"""

import functools

import numpy as np

from tablanette_env import Agent, Games, Move, View
from tablanette_env.batch.lineup import VACANT, Lineup
from tablanette_env.engine.api import MOVE, NOBODY, counts_of, kind_of, workspace
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed

from ..nn.compiled.positions import MAX_MOVES, POSITION
from ..nn.model import Model
from .budgets import SampleBudget
from .compiled import best_response as kernels
from .critic_guide import shortlist
from .endgame import affordable, move_of
from .guide import Keys
from .loop import Returns, search
from .match_value import margins
from .search_root import SearchRoot

_ROUND = 64  # samples between rounds of elimination
_PROPOSALS = 8  # for each sample that is wanted
_STANDARD_ERRORS = 2.0
_MAX_POSITIONS = 20_000  # at one depth of the last batch's tree


class ResponseSearch:
    """`target` acts on batches, and has every seat of the other sides."""

    def __init__(self, target: Agent, keys: Keys) -> None:
        self._target = target
        self._key = keys

    def best_move(self, view: View, model: Model, policy: Agent, samples: int) -> Move:
        """`policy` makes the model's own moves in the rollouts."""
        candidates = shortlist(view, SearchRoot(model, view, True))
        if len(candidates.moves) == 1:
            return move_of(view, candidates.moves[0]["kind"], candidates.moves[0]["taken"])
        wanted = affordable(samples, view.state)
        games = self.sample_games(view, _PROPOSALS * wanted)
        unused = iter(games.indices)  # one that was used again would count as fresh evidence
        budget = SampleBudget(min(wanted, len(games)), _ROUND, _STANDARD_ERRORS, min_samples=1)

        def sample(number: int) -> Games:
            return games.fork(np.fromiter(unused, np.int64, number))

        evaluate = functools.partial(self._evaluate, view, model, policy)
        best = search(candidates, sample, evaluate, budget)
        return move_of(view, best["kind"], best["taken"])

    def _evaluate(
        self, view: View, model: Model, policy: Agent, samples: Games, moves: Array
    ) -> Returns:
        """The policy and the target play to the batch's end, where the critic takes over."""
        rollouts = samples.fork(samples.indices.repeat(len(moves)))
        games = rollouts.state_with_hidden_cards
        kernels.make_moves(games, np.tile(moves, len(samples)))
        sides = np.arange(view.rules.players) % view.rules.sides
        self._play(rollouts, [self._target, policy], sides == view.side, len(moves))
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
                self._play_once(earlier, seat)
                made = kind_of(int(record["played"][number])), counts_of(record["captured"][number])
                kernels.has_made(earlier.state_with_hidden_cards, *made, agrees)
                games = games.fork(agrees) if agrees.any() else games
        return games

    def exploit_ending(self, view: View) -> Move | None:
        """Try all its own moves to the deal's end, each with the target's reply."""
        games = Games.from_state(view.rules, view.state.copy())
        levels = []
        while games.to_move[0] != NOBODY:
            if games.to_move[0] != view.seat:
                self._play_once(games, 1 - view.seat)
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

    def _play_once(self, games: Games, seat: int) -> None:
        """The target's move."""
        seated = np.where(np.arange(games.rules.players) == seat, 0, VACANT)
        self._play(games, [self._target], seated, 1)

    def _play(self, games: Games, agents: list[Agent], seated: Array, alike: int) -> None:
        """To the batch's end or a vacant seat. Runs of `alike` games share their random numbers."""
        lineup = Lineup(games, agents, whole_match=False)
        numbers = np.arange(len(games))
        lineup.seated[:] = seated
        lineup.keys[:] = derive_seed(self._key(), "agents") + numbers // alike
        lineup.begin_deal(numbers)
        lineup.advance()
