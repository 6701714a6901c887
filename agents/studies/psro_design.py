"""The schema of a PSRO file, checked whole before anything trains."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from tablanette_env import Rules, TablanetteError

from ..exact.size import require_solvable
from ..io.fingerprint import Fingerprint
from ..io.plain_yaml import read_yaml_file
from ..io.schema import require_version
from ..migrations.studies import convert_psro
from ..players.loading import check_rules, load
from ..players.specs import group_text, parse_spec, resolve_agent
from ..training.algorithms import find_algorithm, require_response
from ..training.config.overrides import Overrides, flatten, read_overrides
from ..training.config.run_config import LENGTH_KEYS
from ..training.resolve import ConfigLike, find_config, resolve_config
from ..training.responses.exploit import SEARCH_DEALS
from ..training.run_fingerprint import fingerprint_of_run
from .design import (
    KnownKeys,
    Settings,
    as_list,
    base_beside,
    checked,
    path_as_text,
    require_plain_data,
)

PSRO_VERSION = 1
HEADING = b"# Written by the PSRO run in this folder, with every setting spelled out."
PROBE_KEYS = {"probe", "probe_deals"}  # they change what is reported, and not what is trained
_TABLE_KEYS = ("game", "players", "rules")


class PSRODesign(KnownKeys):
    version: int = Field(PSRO_VERSION, ge=1, le=PSRO_VERSION)
    rounds: int = Field(ge=1, le=80)
    population: Annotated[
        list[Annotated[str, BeforeValidator(path_as_text)]], BeforeValidator(as_list)
    ] = Field(["counter"], min_length=1, max_length=20)
    response: Annotated[str | Settings, BeforeValidator(path_as_text)] = "exploit"
    settings: Settings | None = None  # laid over `response`
    warm_start: bool = False  # each response starts from the one before
    deals: int = Field(2000, ge=2, le=10_000)  # for each pairing, and for each round's test
    probe: Literal["exact", "search", "training"] | None = None  # by default, the strongest
    probe_deals: int = Field(SEARCH_DEALS, ge=2, le=10_000)  # for the search, if `deals` is no less
    seed: int = Field(0, ge=0)


class PSROPlan(NamedTuple):
    name: str
    design: PSRODesign  # which needs no other file
    rules: Rules
    runs_code: bool  # that the user has trusted
    fingerprint: Fingerprint  # of the first population, and of what trains a response

    @property
    def response(self) -> Settings:
        """Without what `exploit` sets itself."""
        assert not isinstance(self.design.response, str)
        return {k: v for k, v in self.design.response.items() if k not in _TABLE_KEYS}


def is_stored_psro(design: Path) -> bool:
    """Whether a PSRO run wrote this file."""
    return design.is_file() and design.read_bytes().startswith(HEADING)


def is_psro(name: str) -> bool:
    data = read_yaml_file(find_config(name))
    return isinstance(data, dict) and "rounds" in flatten(data)


def make_psro_plan(
    config: ConfigLike,
    overrides: Overrides | None,
    trust_code: bool,
    laid_over: Settings | None = None,
) -> PSROPlan:
    """As for one run, code that a file names needs `trust_code`. `laid_over` is as a file's."""
    path = None if isinstance(config, Mapping) else find_config(config)
    source = "The config" if path is None else str(path)
    data: Any = config if path is None else read_yaml_file(path)
    if path is not None and is_stored_psro(path):
        data = convert_psro(data)
    require_version(data, "PSRO", PSRO_VERSION, source)
    own, typed = _split(read_overrides(overrides))
    of_design, of_responses = _split(laid_over or {})
    if isinstance(data, Mapping):
        data = {str(key).strip().lower(): value for key, value in data.items()} | of_design | own
    design = checked(PSRODesign, data, source)

    stored = flatten(design.settings or {}) | of_responses
    base = base_beside(path, design.response)
    resolved = resolve_config(base, typed, trust_code, stored=stored, is_own=path is None)
    require_plain_data(resolved)
    resolved.require_settings_used()
    require_response(resolved.config.method)
    run = resolved.config
    rules = resolved.config.full_rules
    if fixed := (stored | typed).keys() & {*run.agent_keys[:1], "validation.opponent", "seed"}:
        raise TablanetteError(f"{source}: PSRO sets {min(fixed)} itself in each round. Drop it.")
    if rules.sides != 2:
        raise TablanetteError(
            "PSRO needs two sides, so two or four players. With three, what one side wins another "
            "need not lose, and no mix is safe from the other two."
        )
    if design.probe == "exact":
        require_solvable(rules)
    resolved.check_device()

    is_trusted = trust_code or path is None or "population" in own
    population = [resolve_agent("population", each, is_trusted) for each in design.population]
    if len(set(population)) < len(population) or any(parse_spec(p).members for p in population):
        raise TablanetteError(f"{source}: population must list single agents, each once.")
    for member in population:
        check_rules(load(member, seed=0, trust_code=trust_code), rules)
    # Not every method can train against a mix, and a folder keeps the design that it began with.
    mixed = typed | dict.fromkeys(run.agent_keys[:1], group_text(dict.fromkeys(population, 1)))
    against = resolve_config(base, mixed, trust_code, stored=stored, is_own=path is None)
    find_algorithm(run.method).check(against, is_new=True)
    response = run.model_dump(exclude={"seed", *LENGTH_KEYS})
    response[f"total_{run.length.unit}"] = run.length.amount
    changes: dict[str, Any] = {"population": population, "response": response, "settings": None}
    name = "psro" if path is None else path.stem
    runs_code = trust_code or resolved.names_code
    fingerprint = fingerprint_of_run(against)
    return PSROPlan(name, design.model_copy(update=changes), rules, runs_code, fingerprint)


def _split(settings: Settings) -> tuple[Settings, Settings]:
    """PSRO's own keys, and those of its responses."""
    own = {key: value for key, value in settings.items() if key in PSRODesign.model_fields}
    others = {key.removeprefix("settings."): v for key, v in settings.items() if key not in own}
    return own, others
