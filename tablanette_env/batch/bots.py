"""The yardstick bots as agents: `random`, `greedy` and `counter`."""

import inspect

from ..engine.bots import BOT_NAMES, make_bot_moves
from ..errors import TablanetteError, one_of, shown, unknown
from ..game.deal import View, read_turn
from ..game.descriptions import family_of
from ..game.moves import Move
from ..game.record import FIRST, logged_move
from ..game.rules import copy_of
from ..jit.threads import ONE_THREAD
from .agent import Agent, SeededAgent, is_agent


class Bot(SeededAgent):
    """One of the three bots, for any game and number of players."""

    def __init__(self, name: str, seed: int | None = None) -> None:
        self.name = one_of("bot", name, BOT_NAMES)
        super().__init__(seed)

    def choose(self, view: View) -> Move:
        games = copy_of(read_turn(view)._games)
        ONE_THREAD.run(
            make_bot_moves,
            (games, FIRST, BOT_NAMES.index(self.name), self._rng),
            1,
            family_of(games).kernels.workspace,
        )
        return logged_move(games[0], games["moves_made"][0] - 1)

    def __repr__(self) -> str:
        return f"<Bot {self.name}>"


def read_agent(role: str, agent: object) -> Agent:
    """An agent object as it is, or the bot with this name."""
    if isinstance(agent, str):
        if agent.strip().lower() not in BOT_NAMES:
            others = " For any other agent, pass the object that agents.load gives."
            raise TablanetteError(unknown(role, agent, BOT_NAMES) + others)
        return Bot(agent, seed=0)
    if isinstance(agent, type):
        raise TablanetteError(f"The {role} is a class. Pass an instance: {agent.__name__}().")
    if not is_agent(agent):
        raise TablanetteError(
            f"The {role} must be a bot's name or an object with choose(view), not {shown(agent)}. "
            "Make one of a model or its path with agents.load(model), or of a function with "
            "agents.from_policy(fn)."
        )
    try:
        if hasattr(agent, "reset"):
            inspect.signature(agent.reset).bind(0)
    except TypeError:
        name = type(agent).__name__
        raise TablanetteError(f"{name}.reset must take a seed: def reset(self, seed).") from None
    except ValueError:  # an extension's method, which has no signature to check
        pass
    return agent
