"""Configs of version 1, in a run's folder, a checkpoint, a study or a file of the user's.

Version 1 had `method: champion`. It also stored the names `champion` and `champion-net` as they
were typed, with `champion_generation` to say which champion they meant.
"""

import re
import warnings
from collections.abc import Mapping
from typing import Any

from tablanette_env import Rules

from . import champion_method
from .champion_method import Settings

_GENERATION = "champion_generation"
_SECTIONS = ("rules", "env", "network", "validation", "policy_iteration", *champion_method.SECTIONS)
# At the start of a description, or of a member of a team or a mix
_CHAMPION = re.compile(
    r"""(^|[\[{+]|, )(\s*['"]?)champion(?:[-_](net))?(?=\s*($|[,+\]}'"]|: ))""", re.IGNORECASE
)


def convert_config(config: Mapping[str, Any], *, is_stored: bool, source: str = "") -> Settings:
    """`is_stored` says that a run or a study wrote it. With a `source`, it says what is lost."""
    if (version := config.get("version", 1)) != 1 or isinstance(version, bool):
        return dict(config)
    settings = dotted(config)
    if not (is_stored or _GENERATION in settings or champion_method.is_of_champion(settings)):
        return {key: value for key, value in config.items() if key != "version"}
    generation = generation_of(settings, is_stored)
    if champion_method.is_of_champion(settings):
        if source:
            warn_of_champion_method(source, champion_method.without_effect(settings))
        settings = champion_method.as_policy_iteration(settings)
    return _nested(with_lasting_names(settings, generation) | {"version": 2})


def generation_of(settings: Settings, is_stored: bool) -> int | None:
    """None means the newest. What was stored without the key is from before the second."""
    return settings.get(_GENERATION, 1 if is_stored else None)


def with_lasting_names(settings: Settings, generation: int | None) -> Settings:
    return {
        key: value if key.partition(".")[0] in ("method", "network") else named(value, generation)
        for key, value in settings.items()
        if key != _GENERATION
    }


def named(value: Any, generation: int | None) -> Any:
    """`value`, with that generation's names for the champion wherever it describes agents."""
    if isinstance(value, Mapping):
        return {named(key, generation): named(each, generation) for key, each in value.items()}
    if isinstance(value, list):
        return [named(each, generation) for each in value]
    if not isinstance(value, str) or generation is None:
        return value
    return _CHAMPION.sub(
        lambda found: f"{found[1]}{found[2]}champion-{generation}" + "-net" * bool(found[3]), value
    )


def warn_of_champion_method(source: str, without_effect: list[str]) -> None:
    lost = f" These no longer apply: {'; '.join(without_effect)}." if without_effect else ""
    warnings.warn(
        f"{source} is of method champion, and goes on as method policy_iteration.{lost}",
        stacklevel=1,
    )


def rules_of(config: Mapping[str, Any]) -> Rules:
    """Of a config that a run wrote."""
    house_rules = {key: value for key, value in config["rules"].items() if value is not None}
    return Rules.preset(config["game"], config["players"], **house_rules)


def dotted(config: Mapping[str, Any]) -> Settings:
    """With the sections that a conversion reads or writes taken apart."""
    settings: Settings = {}
    for key, value in config.items():
        name = str(key).strip().lower()
        if name in _SECTIONS and isinstance(value, Mapping):
            settings |= {f"{name}.{str(k).strip().lower()}": v for k, v in value.items()}
        else:
            settings[name] = value
    return settings


def _nested(settings: Settings) -> dict[str, Any]:
    config: dict[str, Any] = {}
    for key, value in settings.items():
        section, dot, name = key.partition(".")
        if dot and section in _SECTIONS and section not in settings:
            config.setdefault(section, {})[name] = value
        else:
            config[key] = value
    return config
