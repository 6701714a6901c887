"""The search probe, as an agent. Its margin is a lower bound on its target's exploitability."""

import copy

from tablanette_env import Agent, Move, Rules, TablanetteError, View
from tablanette_env.batch.agent import SeededAgent
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.errors import whole_number
from tablanette_env.game.deal import read_turn

from ..nn.model import Model
from ..search.best_response import ResponseSearch
from ..search.endgame import is_endgame, solver_move, without_endgame
from .policy import PolicyAgent
from .shipped import shipped_critic
from .whole_moves import WholeMoveAgent

DEFAULT_SAMPLES = 128  # of the hidden cards, for one move
MAX_SAMPLES = 65_536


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
        if is_endgame(read_turn(view)) and (move := self._exact_move(view)):
            return move
        model = _critic_for(view.rules)
        search = ResponseSearch(self._target, self._key)
        return search.best_move(view, model, WholeMoveAgent(model), self._samples)

    def _exact_move(self, view: View) -> Move | None:
        """Against the target's most probable replies, unless the target has the solver."""
        if self._target_solves:
            return solver_move(view)
        search = ResponseSearch(_without_sampling(self._target), self._key)
        return search.exploit_ending(view) or solver_move(view)


def _without_sampling(agent: Agent) -> Agent:
    agent = copy.copy(agent)
    if isinstance(agent, PolicyAgent):
        agent.sample = False
    elif isinstance(agent, WholeMoveAgent):
        agent.options = agent.options | {"sample": False}
    return agent
