"""What a result's record of an agent tells: how to load it again, and whether two are one."""

import re
from typing import Any

from tablanette_env import TablanetteError

from ..io.own_code import names_code
from ..players.identity import identify
from ..players.loading import load
from ..players.specs import parse_spec, single_specs

Records = dict[str, dict[str, Any]]  # a result's `agents`


def description_of(name: str, agents: Records) -> str | None:
    """What `load` takes to make this agent. An object that the user made has none."""
    record = agents[name]
    entered = _unnumbered(name, agents)
    text = record.get("description", entered)
    if record["kind"] in ("team", "mix"):
        return text if text != entered or _is_mix_of_built_ins(text, record) else None
    if record["weights_sha256"]:
        return text + _switches_missing_in(text, record)
    is_code = names_code(text.partition(",")[0].strip())
    return text if record["kind"] != "own" or is_code else None


def _switches_missing_in(text: str, record: dict[str, Any]) -> str:
    """A model that was entered as an object is named by its path alone, unless it is a champion."""
    options = record["options"]
    if record["kind"] == "built-in" or "search" in options:
        return ""
    missing = (key for key in ("sample", "endgame") if not re.search(rf",\s*{key}\s*=", text))
    return "".join(f",{key}=true" for key in missing if options.get(key))


def _unnumbered(name: str, agents: Records) -> str:
    """Without the number that tells it from another entrant. A folder's name may end in one too."""
    stem = re.sub(r" \(\d+\)$", "", name)
    if stem not in agents:
        return name
    is_file = agents[name]["kind"] in ("model", "own") and "description" not in agents[name]
    is_another_file = agents[name]["weights_sha256"] not in (None, agents[stem]["weights_sha256"])
    return name if is_file and is_another_file else stem


def _is_mix_of_built_ins(text: str, record: dict[str, Any]) -> bool:
    """No other group is described by its own name, and its members may only be named like them."""
    try:
        if any(spec.kind != "built-in" for spec in single_specs(text)):
            return False
        return identify(load(text)).version == record["version"]
    except TablanetteError:
        return False


def as_no_description(name: str) -> str:
    """An object's name, marked if `load` would take it for some other agent."""
    try:
        parse_spec(name)
    except TablanetteError:
        return name
    return f"an object called {name!r}"


def is_one_agent(name: str, first: Records, second: Records) -> bool:
    """Whether two results are known to mean the same agent by this name."""
    one = first[name]
    other = second[name]
    if one["version"] is None or any(one[key] != other[key] for key in one.keys() & other.keys()):
        return False
    description = description_of(name, first)
    return description is not None and description == description_of(name, second)
