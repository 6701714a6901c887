"""Takes apart the text that describes an agent. It imports nothing and loads nothing."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tablanette_env.errors import TablanetteError, shown, unknown

from ..io.files import unreadable, user_path
from ..io.numbers import COUNT_SPELLINGS, TypedFloat, read_scalar, read_switch, without_numpy
from ..io.own_code import names_code, untrusted
from ..io.plain_yaml import read_yaml
from .built_in import BUILT_IN, LASTING_NAMES
from .groups import read_shares

_BRACKETED = re.compile(r"([\[{].*[\]}])(?:\s*,\s*name\s*=(.*))?", re.DOTALL)
_PLUS = re.compile(r"(?<!=)(?<![0-9][eE])\+(?![^{]*\})|(?<=[0-9][eE])\+(?![0-9])")


class Spec(NamedTuple):
    """A description such as "runs/a,sample=true", "search+counter" or "{greedy: 1, counter: 3}"."""

    kind: str  # "built-in", "model", "code", "team" or "mix"
    name: str
    options: dict[str, Any]
    given_name: str | None = None  # the option `name`, as it was typed
    members: tuple[str, ...] = ()
    weights: tuple[float, ...] = ()


def parse_spec(text: str) -> Spec:
    text = text.strip()
    if not _exists(text) and (bracketed := _BRACKETED.fullmatch(text)):
        return _parse_group(read_yaml(bracketed[1], shown(text)), text, bracketed[2])
    parts = [part.strip() for part in _PLUS.split(text)]
    if len(parts) == 1:
        return _parse_single(text)
    try:
        single = _parse_single(text)
    except TablanetteError:
        return _parse_group(parts, text, None)
    # A plus may also belong to a folder's name, or to an option that is text.
    before = read_scalar(parts[0].rpartition("=")[2])
    if "+" in single.name or (single.kind == "code" and isinstance(before, str)):
        return single
    try:
        return _parse_group(parts, text, None)
    except TablanetteError:
        return single


def single_specs(text: str) -> list[Spec]:
    """Those of a team's or a mix's players, or else the agent's own."""
    spec = parse_spec(text)
    return [each for member in spec.members for each in single_specs(member)] or [spec]


def group_text(group: Mapping[Any, Any] | list[Any]) -> str:
    """The description of a mix, or of a team, whose members are all descriptions."""
    if isinstance(group, Mapping):
        group = {os.fspath(member): without_numpy(weight) for member, weight in group.items()}
        group = {k: float(w) if isinstance(w, float) else w for k, w in group.items()}
    options: Any = {"default_flow_style": True, "sort_keys": False, "allow_unicode": True}
    return yaml.safe_dump(group, width=sys.maxsize, **options).strip()


def mix_as_text(value: object) -> object:
    """For a config's key that names one agent."""
    is_mix = isinstance(value, Mapping) and all(isinstance(k, str | os.PathLike) for k in value)
    return group_text(value) if is_mix else value  # type: ignore[arg-type]


def resolve_agent(key: str, text: str, trusted: bool) -> str:
    """An agent's description as it is stored: in one spelling, and with names that last."""
    spec = parse_spec(text)
    if spec.kind == "code":
        if not trusted:
            raise untrusted(key, text)
        return text
    options = "".join(f",{o}={_spelled(o, v)}" for o, v in spec.options.items() if o != "name")
    options += "" if spec.given_name is None else f",name={spec.given_name}"
    members = [resolve_agent(key, member, trusted) for member in spec.members]
    if spec.kind == "mix":
        if len(set(members)) < len(members):
            raise TablanetteError(f"The mix {shown(text)} names an agent twice. Keep one.")
        return group_text(dict(zip(members, spec.weights, strict=True))) + options
    if spec.kind == "team":
        return group_text(members) + options
    if spec.kind == "model":
        return str(Path(spec.name).resolve()) + options
    return LASTING_NAMES.get(spec.name, spec.name) + options


def _parse_group(group: Any, text: str, given_name: str | None) -> Spec:
    kind = "mix" if isinstance(group, dict) else "team"
    weights = tuple(group.values()) if kind == "mix" else ()
    if kind == "mix":
        read_shares(weights)
    members = tuple(str(mix_as_text(member)) for member in group)
    check_members(kind, [parse_spec(member).kind for member in members], shown(text))
    return Spec(kind, text, {}, given_name, members, weights)


def check_members(kind: str, kinds: list[str], what: str) -> None:
    """`kinds` are those of a team's or a mix's members."""
    if kind == "team" and (len(kinds) != 2 or "team" in kinds):
        raise TablanetteError(
            f"{what} does not fit any table. A team is two agents, as in search+counter: partners "
            "with four players, or the opponents with three."
        )
    if kind == "mix" and len(kinds) > 1 and {"team", "mix"} & set(kinds):
        raise TablanetteError(
            f"{what} has a team or a mix inside a mix. A mix is drawn for each seat, so it holds "
            "single agents. A team may hold mixes."
        )


def _parse_single(text: str) -> Spec:
    name = text.strip()
    options = dict[str, Any]()
    given_name = None
    if not _exists(name) and re.search(r"=[0-9]+,[0-9]{3}(,|$)", name):
        raise TablanetteError(
            f"In {shown(text)} a comma parts two options. Write a count as {COUNT_SPELLINGS}."
        )
    while not _exists(name) and "=" in name.rpartition(",")[2] and "," in name:
        name, _, option = (part.strip() for part in name.rpartition(","))
        key, _, value = (part.strip() for part in option.partition("="))
        if key in options:
            raise TablanetteError(f"{shown(text)} gives the option {shown(key)} twice. Keep one.")
        options = {key: read_scalar(value)} | options
        given_name = value if key == "name" else given_name
    # A built-in name always means that player, so that no folder can stand in for a yardstick.
    if (plain := name.lower().replace("_", "-")) in BUILT_IN:
        return Spec("built-in", plain, options, given_name)
    if _exists(name):
        return Spec("model", os.path.expanduser(name), options, given_name)  # noqa: PTH111
    if names_code(name):
        return Spec("code", name, options, given_name)
    if "," in name:
        raise TablanetteError(f"Cannot read {shown(text)}. Write options as name,key=value.")
    if (code := Path(name.rpartition(":")[0])).suffix == ".py":
        raise TablanetteError(
            f"Name your own class as {code.stem}:{name.rpartition(':')[2]}, from the folder that "
            f"holds {code.name}."
        )
    if "/" in name or "\\" in name or Path(name).suffix:
        raise TablanetteError(
            f"There is no run folder or model file at {shown(name)}. Check the path; your own "
            "class is named as module:Class."
        )
    others = " An agent can also be a run folder, a model file or module:Class."
    raise TablanetteError(unknown("agent", name, BUILT_IN) + others)


def _spelled(option: str, value: Any) -> str:
    if option == "vecnormalize":
        return str(user_path(str(value)).resolve())
    if option == "belief" and isinstance(read_switch(value), str):
        return resolve_agent(option, value, trusted=False)
    return value.text if isinstance(value, TypedFloat) else str(value).lower()


def _exists(name: str) -> bool:
    try:
        user_path(name).stat()
    except PermissionError as error:
        if len(Path(name).parts) > 1:  # a bare name may be a player's, in a closed folder
            raise unreadable(name, error) from None
        return False
    except (OSError, ValueError):  # also for a name that cannot be a path
        return False
    return bool(name)
