"""The catalog of agents to play against: the built-in ones, and those on the command line."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence

import agents
from agents.io.files import hash_of
from agents.players.built_in import BUILT_IN
from agents.players.identity import given_name, identify, training_of
from agents.players.loading import check_rules
from agents.players.names import short_names
from agents.players.table_check import TableCheck, plays_any_table
from agents.players.with_search import default_valuer, valuer_of
from agents.search.policy_search import without_search
from tablanette_env import Agent, Rules, TablanetteError, View
from tablanette_env.batch.instances import separate_instance
from tablanette_env.errors import unknown
from tablanette_env.game.descriptions import describe

from .judge import SEARCH, Judge
from .played_deal import PlayedDeal
from .spellings import Spelling

DEFAULT_JUDGE = "champion"
_STRONGEST_FIRST = ("champion", "champion-net", "search", "ismcts", "counter", "greedy")


class AgentCatalog:
    """Everything is loaded here, so a name that comes later can only pick among these."""

    def __init__(
        self, named: Sequence[str], trust_code: bool = False, judge: str = DEFAULT_JUDGE
    ) -> None:
        self._agents = {name: agents.load(name, trust_code=trust_code) for name in named}
        self.named = list(self._agents)
        self._judge_name = judge
        self._judge = agents.load(judge, trust_code=trust_code)
        self.named_agents = [*self._agents.values(), self._judge]
        self._versions: dict[str, str | None] = {}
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
        if name not in self._versions:
            key = identify(self._agents[name]).key
            self._versions[name] = key and hash_of(key)[:16]
        return self._versions[name]

    def find(self, played: PlayedDeal, seat: int) -> str | None:
        """The name on offer of the agent that had this seat.

        Its version decides. Failing that, it is the one at the same path, which may have changed.
        """
        if seat == played.person:
            return None
        name = played.names[seat]
        version = played.version(seat)
        if self.offers(name, played.start.rules) and version in (None, self.version(name)):
            return name
        offered = self.names_for(played.start.rules)
        alike = [each for each in offered if version and self.version(each) == version]
        if found := alike or self._spelled(name, offered, Spelling.is_same):
            return found[0]
        if version is not None or name in BUILT_IN:
            return None
        named = [each for each in offered if each in self.named]
        found = self._spelled(name, named, Spelling.is_ending_of)
        return found[0] if len(found) == 1 else None

    def _spelled(
        self, name: str, among: list[str], fits: Callable[[Spelling, Spelling], bool]
    ) -> list[str]:
        recorded = Spelling.of(name)
        found = []
        for each in among:
            agent = self._agents[each]
            spellings = each, identify(agent).description, given_name(agent) or each
            if any(fits(recorded, Spelling.of(spelling)) for spelling in spellings):
                found.append(each)
        return found

    def check(self, name: str, rules: Rules) -> None:
        if name not in self._agents:
            raise TablanetteError(unknown("agent", name, self._agents))
        check_rules(self._agents[name], rules)

    def instance(self, name: str, rules: Rules) -> Agent:
        self.check(name, rules)
        return separate_instance(self._agents[name])

    def judge(self, rules: Rules) -> Judge:
        """The one that the user chose, or at a table that it cannot judge, the default."""
        if self._judge_name != DEFAULT_JUDGE and _can_play(self._judge, rules):
            label = short_names([self._judge_name])[self._judge_name]
            return Judge(label, valuer_of(separate_instance(self._judge), label, rules))
        model = default_valuer(rules)
        return SEARCH if model is None else Judge(DEFAULT_JUDGE, model)

    def check_judge(self, rules: Rules) -> None:
        if self._judge_name != DEFAULT_JUDGE and not _can_play(self._judge, rules):
            raise TablanetteError(
                f"{self._judge_name} cannot judge {rules}. --judge takes champion, search, or an "
                "agent that plays at that table."
            )
        self.judge(rules)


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
    if own := training_of(agent):
        return TableCheck(plays_any_table(without_search(agent))).allows(own.rules, rules)
    tables = [Rules.preset(rules.game, rules.players)]
    if "show_bottom" in describe(rules).house_rules:  # which a stock SB3 model may need
        tables.append(dataclasses.replace(tables[0], show_bottom=True))
    for table in tables:
        with contextlib.suppress(TablanetteError):
            check_rules(agent, table)
            return True
    return False
