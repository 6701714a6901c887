"""Gives an agent its search, for the option `search` or to judge moves."""

from typing import Any, cast

from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.errors import shown, true_or_false

from ..nn.model import Model
from ..search.action_values import Valuer
from ..search.endgame import without_endgame
from ..search.openspiel import OpenSpielIsmcts
from ..search.players import Search, Searcher
from ..search.policy_search import PolicySearch
from .groups import Group
from .models import ModelAgent
from .searching import SearchAgent
from .shipped import shipped_critic
from .whole_moves import WholeMoveAgent


def read_search(option: object) -> type[PolicySearch] | None:
    if isinstance(option, type) and issubclass(option, PolicySearch):
        return option
    if isinstance(option, str) and ":" in option:
        raise TablanetteError(
            f"search is true or false here, not {shown(option)}. For a search of your own, name a "
            "module:function that returns agents.load(AGENT, search=CLASS)."
        )
    return PolicySearch if true_or_false("search", option) else None


def with_search(
    agent: Agent, name: str, search: type[PolicySearch], options: dict[str, Any]
) -> Agent:
    """A network of the champion's kind gets the champion's search, unless a subclass is named."""
    core = without_endgame(agent)
    require_a_policy(core, name, "search=true")
    if search is not PolicySearch:
        return search(core, **options)
    if type(core) is WholeMoveAgent:
        if "temperature" in core.options:
            raise TablanetteError(
                "temperature is for the network alone. Drop it, or drop search=true."
            )
        champion = core.name.removesuffix("-net")
        options = {"belief": core.options["belief"]} | options
        searcher = SearchAgent(core.model, shipped=core.shipped, name=champion, **options)
    elif type(core) is ModelAgent and core.model.can_search:
        searcher = SearchAgent(core.model.for_search(), **options)
    else:
        return PolicySearch(core, **options)
    searcher.table_check = core.table_check
    return searcher


def require_a_policy(agent: Agent, name: str, use: str) -> None:
    """A search asks its agent thousands of times for each move."""
    if isinstance(agent, Group):
        raise TablanetteError(f"{name} is a team or a mix, and {use} is for a single agent.")
    if isinstance(agent, SearchAgent | PolicySearch | Searcher | OpenSpielIsmcts):
        raise TablanetteError(
            f"{name} has a search of its own, and {use} needs a policy. Name a model or a bot."
        )


def default_valuer(rules: Rules) -> Model | None:
    """The shipped champion where it has a critic, and otherwise `search`."""
    return None if rules.is_short else shipped_critic(rules)


def valuer_of(agent: Agent, name: str, rules: Rules) -> Valuer:
    """How `agent` values moves as a judge: by the parts of the search that it has or would have."""
    core = without_endgame(agent)
    if isinstance(core, Search):
        return None
    if not isinstance(core, PolicySearch | SearchAgent):
        require_a_policy(core, name, "judging")
        core = with_search(core, name, PolicySearch, {})
    if not isinstance(core, SearchAgent):
        return cast("PolicySearch", core)
    model = core.model_for(rules)
    if model.has_critic and not rules.is_short:
        return model
    return PolicySearch(core.network(), belief=core.options["belief"])
