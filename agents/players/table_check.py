"""Holds a trained player to the table that it was trained for, or on request to that family."""

import copy
import warnings
from typing import Any

from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.game.descriptions import describe

ANY_TABLE = "any_table"  # the option by which a user seats a model at another table
ASK_FOR_ANY_TABLE = (
    f"To seat it there all the same, add the option {ANY_TABLE}=true (in Python, "
    f"agents.load(..., {ANY_TABLE}=True)). It may play less well than at its own table."
)


class TableCheck:
    """Refuses another table, and warns once of other house rules at the player's own.

    With `any_table`, it refuses only the games of another family.
    """

    def __init__(self, any_table: bool = False) -> None:
        self.any_table = any_table
        self._has_warned = False

    def __call__(self, name: str, own: Rules, rules: Rules, fix: str = ASK_FOR_ANY_TABLE) -> None:
        if self.allows(own, rules):
            self._warn_of_house_rules(name, own, rules)
            return
        refusal = f"{name} was trained for {own}, and cannot play {rules}"
        if is_one_family(own, rules):
            raise TablanetteError(f"{refusal}. {fix}")
        raise TablanetteError(
            f"{refusal}, whose observations and actions are of another family of games. Play its "
            f"own game, or train another model with game={rules.game} players={rules.players}."
        )

    def allows(self, own: Rules, rules: Rules) -> bool:
        return is_one_family(own, rules) if self.any_table else is_one_table(own, rules)

    def _warn_of_house_rules(self, name: str, own: Rules, rules: Rules) -> None:
        if is_one_table(own, rules) and rules != own and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"{name} was trained under other house rules ({own}), and may play these "
                f"({rules}) less well.",
                stacklevel=4,
            )


def is_one_table(first: Rules, second: Rules) -> bool:
    return (first.game, first.players) == (second.game, second.players)


def is_one_family(first: Rules, second: Rules) -> bool:
    return describe(first).record == describe(second).record


def at_any_table(agent: Any) -> Agent:
    """A copy of a trained player, which may sit at any table of its family."""
    agent = copy.copy(agent)
    if hasattr(agent, "table_check"):
        agent.table_check = TableCheck(any_table=True)
    else:  # a stock SB3 model's policy makes the check
        agent.policy = at_any_table(agent.policy)
    return agent


def plays_any_table(agent: Agent) -> bool:
    checks = (
        getattr(each, "table_check", None) for each in (agent, getattr(agent, "policy", None))
    )
    return any(isinstance(check, TableCheck) and check.any_table for check in checks)
