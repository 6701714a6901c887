"""The catalog of agents to play against: the built-in ones, and those on the command line."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence

import agents
from agents.io.files import hash_of
from agents.players.built_in import BUILT_IN
from agents.players.champion.model import ChampionModel, shipped_model
from agents.players.champion.players import ChampionNet
from agents.players.identity import identify, training_of
from agents.players.loading import check_rules
from agents.players.names import short_names
from agents.players.search.endgame import without_endgame
from tablanette_env import Agent, Rules, TablanetteError, View
from tablanette_env.descriptions import describe
from tablanette_env.errors import unknown
from tablanette_env.instances import separate_instance

_STRONGEST_FIRST = ("champion", "champion-net", "search", "ismcts", "counter", "greedy")


class AgentCatalog:
    """Everything is loaded here, so a name that comes later can only pick among these."""

    def __init__(self, named: Sequence[str], trust_code: bool = False) -> None:
        self._agents = {name: agents.load(name, trust_code=trust_code) for name in named}
        self.named = list(self._agents)
        self.named_agents = list(self._agents.values())
        others = (name for name, each in BUILT_IN.items() if each.is_default)
        for name in (*_STRONGEST_FIRST, *others):
            if name not in self._agents:
                self._agents[name] = agents.load(name)

    @functools.cached_property
    def labels(self) -> dict[str, str]:
        """Each name, shortened."""
        return short_names(self._agents)

    def names_for(self, rules: Rules) -> list[str]:
        """The names of those who can play at this table, the default first."""
        return [name for name, agent in self._agents.items() if _can_play(agent, rules)]

    def offers(self, name: str, rules: Rules) -> bool:
        return name in self._agents and _can_play(self._agents[name], rules)

    def version(self, name: str) -> str | None:
        """It changes with the agent's weights or options. None if nothing vouches for them."""
        key = identify(self._agents[name]).key
        return key and hash_of(key)[:16]

    def check(self, name: str, rules: Rules) -> None:
        if name not in self._agents:
            raise TablanetteError(unknown("agent", name, self._agents))
        check_rules(self._agents[name], rules)

    def instance(self, name: str, rules: Rules) -> Agent:
        self.check(name, rules)
        return separate_instance(self._agents[name])

    def model(self, rules: Rules) -> ChampionModel | None:
        """Of the first champion who can play at this table, in a game where one can judge moves."""
        if not describe(rules).has_belief:
            return None
        for agent in map(without_endgame, self._agents.values()):
            if isinstance(agent, ChampionNet) and _can_play(agent, rules):
                return agent.model or shipped_model(rules.game, rules.players, agent.generation)
        return None


class AgentFailedError(TablanetteError):
    """What went wrong may name the agent's cards, so it is only the cause."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} failed to make a legal move. The terminal has the details.")


@contextlib.contextmanager
def blamed_on(name: str, view: View | None = None) -> Iterator[None]:
    """Around a call of an agent, whose code may raise anything."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if view is not None:
            error.add_note(f"It was choosing in {view!r}.")
        raise AgentFailedError(name) from error


def _can_play(agent: Agent, rules: Rules) -> bool:
    """House rules make no difference to that, and would only draw a warning."""
    own = training_of(agent)
    if own is not None:
        return (own.rules.game, own.rules.players) == (rules.game, rules.players)
    tables = [Rules.preset(rules.game, rules.players)]
    if "show_bottom" in describe(rules).house_rules:  # which a stock SB3 model may need
        tables.append(dataclasses.replace(tables[0], show_bottom=True))
    for table in tables:
        with contextlib.suppress(TablanetteError):
            check_rules(agent, table)
            return True
    return False
