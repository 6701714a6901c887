"""OpenSpiel's own ISMCTS bot as an agent: a baseline in which this project has no hand."""

import functools
from typing import Any

import numpy as np

from tablanette_env import Move, Rules, Turn, View
from tablanette_env.batch.agent import SeededAgent
from tablanette_env.errors import positive_number, whole_number
from tablanette_env.game.descriptions import describe

MAX_SIMULATIONS = 100_000


class OpenSpielIsmcts(SeededAgent):
    """The Python bot, with one random rollout for each simulation. The C++ one needs a C++ game."""

    def __init__(self, simulations: int = 100, exploration: float = 1.0) -> None:
        self._simulations = whole_number("simulations", simulations, 2, MAX_SIMULATIONS)
        self._exploration = positive_number("exploration", exploration)
        self.options = {"simulations": self._simulations, "exploration": self._exploration}
        _game(Rules.preset())  # says at once if OpenSpiel is missing
        super().__init__()

    def choose(self, view: View) -> Move:
        from open_spiel.python.algorithms import ismcts, mcts

        from tablanette_env.envs.openspiel.state import State

        turn = Turn(view, previews=False)
        game = _game(view.rules)
        steps = list[int]()
        self._rng[0, 0] += 1
        rng = np.random.RandomState(np.random.MT19937(self._rng[0, 0]))

        def determinize(*_: object) -> State:
            state = State(game, view.sample_deal(rng))
            for action in steps:
                state.apply_action(action)
            return state

        exploration = self._exploration * 2 * describe(view.rules).reward_scale  # a margin's spread
        evaluator = mcts.RandomRolloutEvaluator(random_state=rng)
        bot = ismcts.ISMCTSBot(game, evaluator, exploration, self._simulations, random_state=rng)
        bot.set_resampler(determinize)
        while True:
            steps.append(int(bot.step(determinize())))
            if (move := turn.step(steps[-1])) is not None:
                return move


@functools.cache
def _game(rules: Rules) -> Any:
    from tablanette_env.envs.openspiel import pyspiel
    from tablanette_env.envs.openspiel.game import parameters_of

    return pyspiel.load_game(rules.game, parameters_of(rules) | {"previews": False})
