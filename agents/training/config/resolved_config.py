"""A run's checked config, with the agents and the reward function that it names."""

import dataclasses
from pathlib import Path
from typing import Any

from tablanette_env import Agent, TablanetteError
from tablanette_env.envs.self_play import PLACEHOLDERS

from ...arena.entrants import check_line_up, load_entrant
from ...arena.evaluation import fresh_copy
from ...players.groups import Group, Team, as_opponent_option, map_players, players_in
from ...players.loading import check_rules


@dataclasses.dataclass
class ResolvedConfig:
    """`resolve_config` makes one, and has by then refused any code that is not trusted."""

    name: str
    config: Any  # its algorithm's subclass of RunConfig
    trust_code: bool
    objects: dict[str, Any]  # the agents and functions that were passed in, by their names here
    names_code: bool
    champions: list[str]  # the shipped ones that it names
    model_paths: list[str]  # of opponents, and of the model to start from
    resumed: Path | None  # the folder of a run that goes on from its checkpoint
    unused: dict[str, str]  # by key, the complaint about each setting that does nothing
    _agents: dict[str, Agent] = dataclasses.field(default_factory=dict)

    def agent(self, name: str) -> Agent:
        if name in PLACEHOLDERS:
            return PLACEHOLDERS[name]
        if name not in self._agents:
            self._agents[name] = load_entrant(self.objects.get(name, name), self.trust_code)
            check_rules(self._agents[name], self.config.full_rules)
        return self._agents[name]

    def agents(self, option: Any) -> Any:
        """An `opponent` option as the environments take it."""
        if isinstance(option, dict | list):
            self.require_one_seat(option, "a member of a mix, or of a list by seat,")
        if isinstance(option, dict):
            # In one order however it was written, as a checkpoint knows the agents by number
            return [(self.agent(name), weight) for name, weight in sorted(option.items())]
        if isinstance(option, list):
            return [self.agents(seat) for seat in option]
        return None if option is None else as_opponent_option(self.agent(option))

    def require_one_seat(self, option: Any, role: str) -> None:
        """Refuse a team as `option`, or among its members."""
        for name in option if isinstance(option, dict | list) else [option]:
            if isinstance(name, str) and isinstance(team := self.agent(name), Team):
                raise TablanetteError(
                    f"{team.name} is a team of two, but {role} has one seat. Name one agent, or a "
                    "mix such as {greedy: 1, counter: 3}."
                )

    def name_of(self, agent: Agent) -> str:
        owners = (n for n, known in self._agents.items() for p in players_in(known) if p is agent)
        return next(owners, "An opponent")

    def validation_opponents(self) -> list[Agent]:
        """Each its own instance, where an agent may remember the training deal that it is in."""
        agents = [self.agent(name) for name in self.config.validation.opponents]
        check_line_up(None, agents, self.config.full_rules)
        return [map_players(fresh_copy, agent) for agent in agents]

    def require_settings_used(self) -> None:
        for complaint in self.unused.values():
            raise TablanetteError(complaint)

    def check_device(self) -> None:
        """It raises for a GPU that is not there."""
        if self.config.device != "cpu":  # which spares the import of torch
            from ...nn.devices import choose_device

            choose_device(self.config.device)

    @property
    def trained_against(self) -> str:
        known = ((name, self._agents.get(name)) for name in self.config.opponents)
        return ", ".join({a.name if isinstance(a, Group) else name: None for name, a in known})
