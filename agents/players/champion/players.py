"""`champion-net`, which plays by the policy network, and `champion`, which searches with it."""

import dataclasses
import math
from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np

from tablanette_env import KINDS, Games, Move, Rules, TablanetteError, View
from tablanette_env.batch.agent import CompiledAgent
from tablanette_env.engine.api import CAPTURE, MAX_SEATS, TRAIL, workspace
from tablanette_env.errors import positive_number, shown, true_or_false, whole_number
from tablanette_env.game.cards import from_set
from tablanette_env.game.deal import read_turn
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed
from tablanette_env.jit.threads import Threads

from ...nn.compiled.batches import make_policy_moves
from ...nn.compiled.positions import BELIEF_SIZE, scratch_for_play
from ...search.action_stats import ActionStats
from ...search.endgame import OwnSolver, affordable, move_of, solver_move
from ...search.match_value import final_payoffs, is_near_the_end, margins, match_values
from ...search.search_root import SearchRoot, expected_copies
from ..table_check import TableCheck
from . import plain_network
from .model import NEWEST, ChampionModel, shipped_model, shipped_sha256

DEFAULT_WORK, MAX_WORK = 10_000, 100_000_000  # moves simulated or evaluated, for one real move
_CANDIDATES = 6
_MAX_DEFICIT = 1.5  # of Q-value behind the policy's best, beyond which a move is not tried
_PRIOR_SAMPLES = 48  # determinizations that the policy's own Q-values count as
_STANDARD_ERRORS = 2.2  # behind the leader, at which a move is dropped
_MAX_SAMPLES = 4096  # under a budget in work
_ENCODED_PER_WORK = 5  # the most legal moves that the Q-network may value, for each unit of work
_ROUND = 32  # determinizations between checks of the clock and rounds of elimination
_SOLVER_WORK = 500_000  # moves listed
_SOLVER_WORK_PER_MS = 3000


def name_in_generation(role: str, generation: int) -> str:
    return role if generation == NEWEST else role.replace("champion", f"champion-{generation}")


class ChampionNet(CompiledAgent):
    """With no `model`, it takes its `generation`'s shipped one for the table that it is at."""

    role = "champion-net"  # its name in the newest generation

    def __init__(
        self,
        model: ChampionModel | None = None,
        sample: bool = False,
        belief: bool = True,
        generation: int = NEWEST,
    ) -> None:
        self.model = model
        self.generation = generation
        self.name = name_in_generation(self.role, generation)
        self.options: dict[str, Any] = {
            "sample": true_or_false("sample", sample),
            "belief": true_or_false("belief", belief),
        }
        self._check = TableCheck()
        super().__init__()

    @property
    def weights_sha256(self) -> str:
        return self.model.sha256 if self.model else shipped_sha256(self.generation)

    def check_rules(self, rules: Rules) -> None:
        self.model_for(rules)

    def model_for(self, rules: Rules) -> ChampionModel:
        model = self.model or shipped_model(rules.game, rules.players, self.generation)
        own = model.header.rules
        # The target alone may differ, as no network is told it
        if rules != own != dataclasses.replace(rules, target=own.target):
            self._check(model.name, own, rules)
        return model

    def play_in(
        self,
        rules: Rules,
        games: Array,
        where: Array,
        rng: Array,
        auto_batch: bool,
        threads: Threads,
    ) -> None:
        model = self.model_for(rules)
        if not model.has_belief:
            batch = Games.from_state(rules, games, auto_batch, threads)
            streams = rng if self.options.get("sample") else None
            return plain_network.make_moves(model, batch, where, streams)

        def own() -> tuple[Any, ...]:
            scratch = scratch_for_play(self.options["belief"] and model.header.believes)
            scratch["temperature"] = model.header.temperature * self.options.get("sample", False)
            beliefs = np.empty((MAX_SEATS, BELIEF_SIZE), np.float32)
            return model.packed.net, scratch, beliefs, workspace()

        arguments = games, where, rng, auto_batch
        threads.run(make_policy_moves, arguments, len(where), own, least=16)

    def belief(self, views: Sequence[View]) -> Array:
        """(views, seats, kinds) float32: the expected copies of each kind in each hand.

        Seats go by their numbers. The viewer's own hand is exact, as are the dealer's known cards.
        """
        model = self._model_of(views)
        believes = self.options["belief"]
        if not model.has_belief:
            raise TablanetteError(f"The champion has no belief network in {views[0].rules}.")
        copies = np.array([expected_copies(model, view, believes) for view in views], np.float32)
        for row, view in zip(copies, views, strict=True):
            game = view.state[0]
            for card in from_set(game["hands"][view.dealer] & game["buried"]):
                row[view.dealer, card.kind] += 1
            row[view.seat] = np.bincount([card.kind for card in view.hand], minlength=len(KINDS))
        return copies

    def move_values(self, views: Sequence[View]) -> list[dict[Move, float]]:
        """For each view of a seat to move: its moves' Q-values in points, less the best one's.

        The best comes first. A card has at most 13 captures here, among them its richest.
        """
        if not (model := self._model_of(views)).has_belief:
            return [plain_network.move_values(model, read_turn(view)) for view in views]
        return [
            {move_of(view, kind, taken): value for kind, taken, value in moves.tolist()}
            for moves, view in zip(self._valued_moves(views), views, strict=True)
        ]

    def q_values(self, views: Sequence[View]) -> Array:
        """(views, actions) float32: the highest of `move_values` among the moves that each begins.

        An action that the mask does not allow has -inf.
        """
        if (model := self._model_of(views)).has_belief:
            valued = self._valued_moves(views)
            moves = np.concatenate(valued)
            rows = np.arange(len(views)).repeat(list(map(len, valued)))
            found = moves["value"]
            actions = np.where(moves["taken"], CAPTURE, TRAIL) + moves["kind"]
        else:
            games = Games.from_state(
                views[0].rules, np.concatenate([read_turn(v).state for v in views])
            )
            rows, actions, found = plain_network.action_values(model, games)
        values = np.full((len(views), len(views[0].rules.actions)), -np.inf, np.float32)
        np.maximum.at(values, (rows, actions), found)
        return values

    def _valued_moves(self, views: Sequence[View]) -> list[Array]:
        model = self._model_of(views)
        valued = []
        scale = describe(views[0].rules).q_unit
        for view in views:
            moves = SearchRoot(model, read_turn(view), self.options["belief"]).moves
            moves["value"] = scale * (moves["value"] - moves["value"].max())
            valued.append(moves[np.argsort(-moves["value"], kind="stable")])
        return valued

    def _model_of(self, views: Sequence[View]) -> ChampionModel:
        is_list = isinstance(views, Sequence) and all(isinstance(view, View) for view in views)
        if not is_list or not views or any(view.rules != views[0].rules for view in views):
            raise TablanetteError(
                f"Give a list of one or more views with the same rules, not {shown(views)}."
            )
        return self.model_for(views[0].rules)

    def __repr__(self) -> str:
        options = "".join(f",{key}={value}" for key, value in self.options.items())
        return f"<{self.name}{options}{f' from {self.model.name}' if self.model else ''}>"


class Champion(ChampionNet, OwnSolver):
    """Rolls out the policy's best moves in shared determinizations, with successive elimination."""

    role = "champion"

    def __init__(
        self,
        model: ChampionModel | None = None,
        work: int | None = None,
        ms: float | None = None,
        belief: bool = True,
        match: bool = True,
        generation: int = NEWEST,
    ) -> None:
        super().__init__(model, belief=belief, generation=generation)
        if work is not None and ms is not None:
            raise TablanetteError("Give champion a budget in work or in ms, not both.")
        del self.options["sample"]
        self.options["match"] = true_or_false("match", match)
        if ms is None:
            self.options["work"] = whole_number(
                "work", DEFAULT_WORK if work is None else work, 1, MAX_WORK
            )
        else:
            self.options["ms"] = positive_number("ms", ms)

    def choose(self, view: View) -> Move:
        return self._choose(view, self._deadline())

    def _root(self, view: View) -> SearchRoot:
        model = self.model_for(read_turn(view).rules)
        self._key()  # unused, but which keys the search gets is part of how a yardstick plays
        return SearchRoot(model, view, self.options["belief"])

    def _deadline(self) -> float:
        return perf_counter() + self.options.get("ms", math.inf) / 1000

    def _choose(self, view: View, deadline: float) -> Move:
        if not (model := self.model_for(read_turn(view).rules)).has_belief:
            work = self.options.get("work", math.inf)
            return plain_network.searched_move(
                model, view, work, deadline, derive_seed(self._key(), "determinizations")
            )
        root = self._root(view)
        moves = shortlist(root.moves)
        best = self._search(view, root, moves, deadline) if len(moves) > 1 else moves[0]
        return move_of(view, best["kind"], best["taken"])

    def warm_up(self, view: View) -> None:
        """Have the search's kernels compiled, or read from the cache."""
        if not self.model_for(view.rules).has_belief:
            return plain_network.warm_up(view)
        root = self._root(view)
        root.evaluate_moves(root.sampler.draw(1, 0), root.moves, 0)

    def choose_in_endgame(self, view: View) -> Move:
        deadline = self._deadline()
        scores = self.model_for(view.rules).header.scores
        limit = min(_SOLVER_WORK, _SOLVER_WORK_PER_MS * self.options.get("ms", math.inf))
        payoffs = final_payoffs(view, scores) if self._plays_for_match(view) else None
        solved = solver_move(view, int(max(1, limit, self.options.get("work", 0))), payoffs)
        return solved or self._choose(view, deadline)

    def _plays_for_match(self, view: View) -> bool:
        model = self.model_for(view.rules)
        return (
            self.options["match"]
            and model.has_belief
            and is_near_the_end(view, model.header.scores)
        )

    def _search(self, view: View, root: SearchRoot, moves: Array, deadline: float) -> Any:
        header = self.model_for(view.rules).header
        for_match = self._plays_for_match(view)
        horizon = root.plan.horizon
        is_timed = math.isfinite(deadline)
        work = math.inf if is_timed else affordable(self.options["work"], view.state)
        size = affordable(_ROUND // 4 if is_timed else _ROUND, view.state)
        is_capped = not is_timed and self.model_for(view.rules).generation > 1
        most_encoded = _ENCODED_PER_WORK * self.options["work"] if is_capped else math.inf

        stats = None
        sampler = root.sampler
        while work > sampler.moves_evaluated and len(moves) > 1 and perf_counter() < deadline:
            cost = len(moves) * horizon + sampler.max_cost
            number = math.ceil(min(size, (work - sampler.moves_evaluated) / cost))
            samples = sampler.draw(number, self._key())
            points = root.evaluate_moves(samples, moves, self._key())
            work -= len(samples) * len(moves) * horizon
            values = plain = margins(points, view.side)
            if for_match:
                values = match_values(view, points, root.plan.unplayed, header.scores)
            if stats is None:
                prior = moves["value"] * describe(view.rules).q_unit
                prior *= _slope(plain, values) if for_match else 1
                stats = ActionStats(_PRIOR_SAMPLES * prior, _STANDARD_ERRORS)
            stats.add(values)
            if stats.count >= 2 * _ROUND:
                moves = moves[stats.eliminate()]
            if (stats.count >= _MAX_SAMPLES and not is_timed) or root.moves_encoded > most_encoded:
                break
        return moves[stats.leader if stats else 0]


def shortlist(moves: Array) -> Array:
    """The MOVE records that are worth a search, by their Q-values, the best first."""
    moves = moves[np.argsort(-moves["value"], kind="stable")[:_CANDIDATES]]
    return moves[moves["value"] > moves["value"][0] - _MAX_DEFICIT]


def _slope(margin: Array, value: Array) -> float:
    """What a point of margin is worth here, by least squares."""
    off = margin - margin.mean()
    return max(0.0, float((off * value).sum() / max((off * off).sum(), 1e-9)))
