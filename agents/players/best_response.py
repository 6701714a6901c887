"""The search probe, as an agent. Its margin is a lower bound on its target's exploitability."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from tablanette_env import Agent, Move, Rules, View
from tablanette_env.batch.agent import SeededAgent
from tablanette_env.batch.instances import separate_instance
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.errors import whole_number
from tablanette_env.game.deal import read_turn
from tablanette_env.jit.seeds import derive_seed

from ..search.distribution import knows_probabilities
from ..search.endgame import (
    WithEndgame,
    affordable,
    is_endgame,
    move_of,
    solver_move,
    without_endgame,
)
from ..search.memory import for_any_position
from ..search.posterior import OpponentModel, Posterior
from ..search.response.baselines import Baseline, CriticBaseline, HeuristicBaseline, NetworkBaseline
from ..search.response.particles import Particles, draw_particles
from ..search.response.tree import Models, ResponseTree, Widths
from ..search.rollouts import scored_moves
from .groups import Mix, Team, map_players, players_in
from .shipped import shipped_model, shipped_tables

DEFAULT_SAMPLES = 128  # of the hidden cards, for one move
SLOW_SAMPLES = 32  # the default for a target that is asked one view at a time
MAX_SAMPLES = 65_536
_PROPOSALS = 16  # for each sample
_MAX_PROPOSALS = 1 << 18
_WIDTHS = Widths(own=16, replies=16)  # for each sample
_MAX_WIDTH = 1 << 18
_ENDGAME_WIDTHS = Widths(own=160, replies=16)  # for each sample of the default
_UNKNOWN_CHANCE = 1e-3  # of any other move, for a member that was asked once and may be random


class BestResponse(SeededAgent):
    """For a table at which `target` has every seat of the other sides. `watch` wraps each move."""

    name = "best response"

    def __init__(
        self,
        target: Agent,
        samples: int | None = None,
        watch: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self._target = map_players(_own_copy, target)
        self._targets: dict[Rules, Agent] = {}  # as it is asked under those rules
        is_fast = all(acts_on_batches(without_endgame(each)) for each in players_in(target))
        self._usual_samples = DEFAULT_SAMPLES if is_fast else SLOW_SAMPLES
        samples = self._usual_samples if samples is None else samples
        self._samples = whole_number("samples", samples, 1, MAX_SAMPLES)
        self._watch = watch
        super().__init__(0)

    def choose(self, view: View) -> Move:
        with self._watch():
            return self._respond(read_turn(view))

    def _respond(self, view: View) -> Move:
        if len(moves := scored_moves(view)) == 1:
            return move_of(view, moves[0]["kind"], moves[0]["taken"])
        models = _models_by_seat(self._fresh_target(view.rules), view)
        samples, widths = self._budget(view)
        particles = self._draw(view, models, samples)
        if _faces_the_solver(view, models, particles) and (move := solver_move(view)):
            return move
        tree = ResponseTree(view, models, _baseline_for(view.rules), widths, self._key())
        best = tree.best_move(particles)
        return move_of(view, best["kind"], best["taken"])

    def _draw(self, view: View, models: Models, samples: int) -> Particles:
        if is_endgame(view):  # the moves can tell nothing but a mix's member
            models = {seat: members for seat, members in models.items() if len(members) > 1}
        posterior = Posterior(view, models, min(_PROPOSALS * samples, _MAX_PROPOSALS), self._key())
        return draw_particles(posterior, samples, self._key())

    def _fresh_target(self, rules: Rules) -> Agent:
        """Its copy here has a random stream of its own, and keeps nothing from an earlier move."""
        if rules not in self._targets:
            self._targets[rules] = map_players(lambda p: for_any_position(p, rules), self._target)
        seed = derive_seed(self._key(), "agents") % (1 << 32)
        for player in players_in(self._targets[rules]):
            if not acts_on_batches(player) and hasattr(player, "reset"):
                player.reset(seed)
        return self._targets[rules]

    def _budget(self, view: View) -> tuple[int, Widths]:
        """With no card hidden, there is one hand to plan for, and so room for a wider tree."""
        samples = affordable(self._usual_samples if is_endgame(view) else self._samples, view.state)
        per_sample = _ENDGAME_WIDTHS if is_endgame(view) else _WIDTHS
        return samples, Widths(*(min(width * samples, _MAX_WIDTH) for width in per_sample))


def _own_copy(player: Agent) -> Agent:
    """The one at the table must not be asked about guesses, or tell what it has seen there."""
    return player if acts_on_batches(player) else separate_instance(player)


def _faces_the_solver(view: View, models: Models, particles: Particles) -> bool:
    """Then minimax is a best response."""
    if not is_endgame(view):
        return False
    seat = 1 - view.seat
    return all(isinstance(models[seat][m].agent, WithEndgame) for m in particles.members[:, seat])


def _baseline_for(rules: Rules) -> Baseline:
    if rules.is_short or (rules.game, rules.players) not in shipped_tables():
        return HeuristicBaseline(rules)
    model = shipped_model(rules.game, rules.players)
    return (CriticBaseline if model.has_critic else NetworkBaseline)(model, rules)


def _models_by_seat(target: Agent, view: View) -> Models:
    rules = view.rules
    seats = [seat for seat in range(rules.players) if seat % rules.sides != view.side]
    return {seat: _models_of(_seated_at(seat, target, view)) for seat in seats}


def _seated_at(seat: int, target: Agent, view: View) -> Agent:
    """A team's members sit as in the arena."""
    if not isinstance(target, Team):
        return target
    if view.rules.players == 3:
        return target.members[(seat - view.seat) % 3 - 1]
    return target.member_at(seat, view.dealer)


def _models_of(entrant: Agent) -> list[OpponentModel]:
    if not isinstance(entrant, Mix):
        return [OpponentModel(entrant)]
    return [
        OpponentModel(member, share, noise=0 if knows_probabilities(member) else _UNKNOWN_CHANCE)
        for member, share in zip(entrant.members, entrant.shares, strict=True)
        if share
    ]
