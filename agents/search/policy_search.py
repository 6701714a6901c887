"""The search that any agent can guide, in any game. A subclass may replace any of its parts."""

from __future__ import annotations

import copy
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tablanette_env import Agent, Games, Move, Rules, TablanetteError, View
from tablanette_env.batch.agent import SeededAgent, is_agent
from tablanette_env.batch.instances import separate_instance
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.engine.api import MAX_HAND, MOVE, moves_in_batch
from tablanette_env.errors import shown, true_or_false
from tablanette_env.game.deal import read_turn
from tablanette_env.game.descriptions import describe
from tablanette_env.game.record import play_move
from tablanette_env.jit.arrays import Array

from .agent_rollouts import after_each_move, play_on, rollout_margins
from .budgets import DEFAULT_WORK, ROUND, Limits, SampleBudget, read_budget
from .distribution import BEAM_WIDTH, softmax_in
from .endgame import affordable, effect_of, move_of, without_endgame
from .loop import Budget, Candidates, Returns, draw_among_the_best, estimates
from .memory import for_any_position
from .posterior import OpponentModel, Posterior
from .rollouts import scored_moves

POLICY_SEARCH_VERSION = 1

_CANDIDATES = 4
_PRIOR_PER_NAT = 0.03  # in the unit of the game's Q-values
_MOST_NATS = 20.0  # by which a move can be behind the most probable
_PRIOR_SAMPLES = 64  # the determinizations that the prior counts as
_EXPONENT = 0.4  # softens a move's likelihood, as the other seats play only somewhat like the agent
_EVIDENCE = 6  # moves, past which it softens more, as the errors of many moves are alike
_NOISE = 0.03  # is added to a likelihood, so that no hand is ruled out
_PROPOSALS = 256  # at the default budget
_PROPOSALS_PER_MS = 4
_LIKELIHOOD_BEAM = 4
_LARGEST_TABLE = 12  # on which moves count as evidence. A larger one would take too long.
_AGENT_WORK = 3  # the units of work that one of the agent's moves counts as
_ROLLOUT_WORK = 6  # and that the end of a rollout does
_MAX_SAMPLES = 4096
_STANDARD_ERRORS = 2.2


class PolicySearch(SeededAgent):
    """A determinized Monte Carlo search around `agent`, which is what `search=true` makes.

    Override `prior`, `sample`, `evaluate` or `pick` to replace one part. The budget for a move is
    `work`, or else `ms` milliseconds. With `belief=False`, the play says nothing of the hands.

    The agent is asked about positions in no order. One that has a `reset` and remembers its deal
    is first shown its earlier turns. Its `probabilities(view)` is used, if it has one.

    Attributes:
        agent: The agent that guides the search.
        rng: A NumPy generator, for the parts. It is seeded for each move.
    """

    def __init__(
        self, agent: Agent, work: int | None = None, ms: float | None = None, belief: bool = True
    ) -> None:
        if isinstance(agent, type) or not is_agent(agent):
            raise TablanetteError(
                f"A search needs an agent, not {shown(agent)}. Give it what agents.load returns."
            )
        self.agent = without_endgame(agent)
        if not acts_on_batches(self.agent):  # it may have a memory, which a search would disturb
            self.agent = separate_instance(self.agent)
        self._as_asked: dict[Rules, Agent] = {}
        self.options: dict[str, Any] = {"belief": true_or_false("belief", belief)}
        self.options |= read_budget("the search", work, ms)
        self.mixes = False  # it draws its move among those that it cannot tell apart
        super().__init__()

    # The parts

    def prior(self, view: View) -> dict[Move, float]:
        """The moves to try, each with its handicap in points: 0 for the first, and then less.

        They are the agent's four most probable. The rollout policy's scores settle any ties.
        """
        scored = scored_moves(view)
        scored = scored[np.argsort(-scored["value"], kind="stable")]
        listed = [move_of(view, kind, taken) for kind, taken, _ in scored[:_CANDIDATES].tolist()]
        beam = affordable(BEAM_WIDTH, view.state)
        chances = dict.fromkeys(listed, 0.0) | softmax_in(self._asked(view.rules), view, beam)
        likeliest = sorted(chances, key=lambda move: -chances[move])[:_CANDIDATES]
        shares = np.array([chances[move] for move in likeliest]) / chances[likeliest[0]]
        nats = np.log(np.maximum(shares, math.exp(-_MOST_NATS)))
        points = nats * _PRIOR_PER_NAT * describe(view.rules).q_unit
        return dict(zip(likeliest, points.tolist(), strict=True))

    def sample(self, view: View, number: int) -> Games:
        """So many determinizations: the view's position, with the unseen cards dealt in some way.

        A guess at a hand is weighed by the probability that the agent makes that seat's moves.
        """
        if self.options["belief"] and (evidence := _evidence_in(view)):
            exponent = _EXPONENT * math.sqrt(min(1, _EVIDENCE / evidence))
            agent = self._asked(view.rules)
            model = OpponentModel(
                agent, sampling=True, exponent=exponent, noise=_NOISE, beam=_LIKELIHOOD_BEAM
            )
            models = dict.fromkeys(range(view.rules.players), (model,))
            proposals = self._proposals()
        else:
            models = {}
            proposals = number
        return Posterior(view, models, proposals, self._seed()).draw(number, self._seed())[0]

    def evaluate(self, games: Games, side: int) -> ArrayLike:
        """(games,): the margin with which `side` is expected to end each deal.

        Each game is a determinization after one of the moves, and may be played on.
        """
        self.roll_out(games)
        return rollout_margins(games, side)

    def pick(self, values: Mapping[Move, float]) -> Move:
        """One of the moves that the search kept. A value is a mean margin, with the prior."""
        return max(values, key=values.__getitem__)

    def roll_out(self, games: Games, moves: int | None = None) -> None:
        """For `evaluate`: the agent plays every seat to the round's end, or for so many moves."""
        longest = games.rules.players * MAX_HAND
        play_on(self._asked(games.rules), games, longest if moves is None else moves, self.rng)

    # The search

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self.rng = np.random.default_rng(self._key())

    def choose(self, view: View) -> Move:
        return self.best_move(read_turn(view), Limits.of(self.options), self._key())

    def best_move(self, view: View, limits: Limits, key: int) -> Move:
        self._begin(view.rules, key)
        prior = self.prior(view)
        candidates = _records(view, prior)
        budget = _budget(view, limits, len(candidates))
        at_once = budget.round_size if limits.is_timed else budget.samples
        drawn: list[Games] = []

        def sample(number: int) -> Games:
            if not drawn:
                drawn.extend(_in_rounds(self._sample(view, at_once), number))
            return drawn.pop()

        def evaluate(samples: Games, moves: Array) -> Returns:
            return Returns(self._evaluate(samples, moves, view.side))

        kept = estimates(Candidates(candidates, _PRIOR_SAMPLES), sample, evaluate, budget)
        if self.mixes:
            kept = np.array([draw_among_the_best(kept, describe(view.rules).q_unit, self.rng)])
        by_effect = {effect_of(view, move): move for move in prior}
        return self.pick({by_effect[kind, taken]: value for kind, taken, value in kept.tolist()})

    def value_moves(self, view: View, moves: Array, samples: int, key: int) -> Array:
        """(samples, moves) margins after these MOVE records, with no prior."""
        search = copy.copy(self)  # several threads may ask one judge
        search._begin(view.rules, key)
        return search._evaluate(search._sample(view, samples), moves, view.side)

    def warm_up(self, view: View) -> None:
        """Have its kernels compiled, or read from the cache."""
        deal = view.sample_deal(0)
        deal.play(next(iter(self.prior(view))))
        if deal.to_move is not None:
            reply = deal.view(deal.to_move)
            self.value_moves(reply, scored_moves(reply)[:1], 1, 0)

    def _begin(self, rules: Rules, key: int) -> None:
        self.rng = np.random.default_rng(key % (1 << 64))
        agent = self._asked(rules)
        if not acts_on_batches(agent) and hasattr(agent, "reset"):
            agent.reset(int(self.rng.integers(1 << 32)))

    def _asked(self, rules: Rules) -> Agent:
        """The agent, in a form that can answer about any position."""
        if acts_on_batches(self.agent):
            return self.agent
        if rules not in self._as_asked:
            self._as_asked[rules] = for_any_position(self.agent, rules)
        return self._as_asked[rules]

    def _proposals(self) -> int:
        """They follow the budget, within limits."""
        if "ms" in self.options:  # where each round has its own
            return max(ROUND, min(_PROPOSALS, int(_PROPOSALS_PER_MS * self.options["ms"])))
        return math.ceil(_PROPOSALS * min(4, self.options["work"] / DEFAULT_WORK))

    def _seed(self) -> int:
        return int(self.rng.integers(1 << 62))

    def _sample(self, view: View, number: int) -> Games:
        games = self.sample(view, number)
        is_batch = isinstance(games, Games) and games.rules == view.rules and len(games) == number
        if not is_batch or not _have_position(games, view):
            raise TablanetteError(
                f"{type(self).__name__}.sample must return a Games of {number} determinizations of "
                f"its view, such as those of view.sample_deal. It returned {shown(games)}."
            )
        return Games.from_state(view.rules, games.state_with_hidden_cards)

    def _evaluate(self, samples: Games, moves: Array, side: int) -> Array:
        games = after_each_move(samples, moves)
        margins = np.asarray(self.evaluate(games, side))
        source = f"{type(self).__name__}.evaluate"
        if margins.shape != (len(games),) or margins.dtype.kind not in "iuf":
            raise TablanetteError(
                f"{source} must return a margin for each game, shape {(len(games),)}, not shape "
                f"{margins.shape} of {margins.dtype}."
            )
        if not np.isfinite(margins).all():
            raise TablanetteError(
                f"{source} returned NaN or infinity. Check its network's weights."
            )
        return margins.astype(np.float64).reshape(len(samples), len(moves))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.agent!r}>"


def without_search(agent: Agent) -> Agent:
    """The agent under any solver and any `PolicySearch`."""
    core = without_endgame(agent)
    return core.agent if isinstance(core, PolicySearch) else core


def _evidence_in(view: View) -> int:
    """The other seats' moves in this batch, or 0 if any table in it was too large."""
    game = view.state.view(np.recarray)[0]
    moves = int(moves_in_batch(game))
    captures = game.captured[game.moves_made - moves : game.moves_made].tolist()
    table = int(game.table).bit_count()
    largest = table
    for captured in reversed(captures):
        table += captured.bit_count() if captured else -1
        largest = max(largest, table)
    return moves - moves // view.rules.players if largest <= _LARGEST_TABLE else 0


def _records(view: View, prior: Mapping[Move, float]) -> Array:
    """MOVE records. The kernels trust them, so each move is checked."""
    points = list(prior.values()) if isinstance(prior, Mapping) else []
    if not points or not all(isinstance(p, numbers.Real) and math.isfinite(p) for p in points):
        raise TablanetteError(
            f"A search's prior must be a dict from moves to points, not {shown(prior)}."
        )
    for move in prior:
        play_move(view.state.copy(), 0, move)
    return np.array([(*effect_of(view, move), value) for move, value in prior.items()], MOVE)


def _have_position(games: Games, view: View) -> bool:
    records = games.state_with_hidden_cards
    fields = ("to_move", "table", "moves_made", "stock_size")
    has_hand = (records["hands"][:, view.seat] == view.state["hands"][0, view.seat]).all()
    return bool(has_hand) and all((records[name] == view.state[name]).all() for name in fields)


def _in_rounds(samples: Games, size: int) -> Sequence[Games]:
    """The first round comes last."""
    rounds = np.split(samples.indices, range(size, len(samples), size))
    return [samples.fork(each) for each in reversed(rounds)]


def _budget(view: View, limits: Limits, candidates: int) -> SampleBudget:
    """Every round costs some calls of the agent, whatever its size, so there are few."""
    if limits.is_timed:
        size = affordable(ROUND, view.state)
        return SampleBudget(
            _MAX_SAMPLES, size, _STANDARD_ERRORS, Budget.min_samples, limits.deadline
        )
    own_moves = sum(view.hand_sizes) - 1
    each = candidates * (own_moves * _AGENT_WORK + _ROLLOUT_WORK)
    samples = affordable(min(_MAX_SAMPLES, int(limits.work / each)), view.state)
    return SampleBudget(samples, max(ROUND, math.ceil(samples / 2)), _STANDARD_ERRORS, ROUND)
