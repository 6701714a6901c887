"""Studies and PSRO runs whose configs are of version 1."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..io.plain_yaml import read_yaml_file
from . import champion_method
from .champion_method import Settings
from .configs import (
    convert_config,
    dotted,
    generation_of,
    named,
    warn_of_champion_method,
    with_lasting_names,
)


def convert_study(design: Any, *, is_stored: bool, source: str) -> Any:
    """Whatever has not the shape of a study is left for the study's own checks."""
    if not isinstance(design, Mapping):
        return design
    design = dict(design)
    base = design.get("base")
    below: Settings = {}
    generation = None
    if isinstance(base, Mapping) and base.get("version", 1) == 1:
        below = dotted(base)
        generation = generation_of(below, is_stored)
        design["base"] = convert_config(base, is_stored=is_stored, source=source)
    if isinstance(settings := design.get("settings"), Mapping):
        design["settings"] = _converted(settings, below, generation)
        below |= dotted(settings)
    if isinstance(variants := design.get("variants"), Mapping):
        design["variants"] = dict(_variants(variants, below, generation, source))
    if "evaluation" in design:
        design["evaluation"] = named(design["evaluation"], generation)
    return design


def convert_psro(design: dict[str, Any]) -> dict[str, Any]:
    """Of the one that a PSRO run stored. There were none before the second champion."""
    response = design.get("response")
    if not isinstance(response, Mapping) or response.get("version") != 1:
        return design
    population = named(design.get("population"), 2)
    return design | {"population": population, "response": convert_config(response, is_stored=True)}


def fingerprint_of_psro(folder: Path) -> dict[str, str]:
    """A run that stored none has the weights of its first population in its tournament."""
    with contextlib.suppress(OSError, ValueError, LookupError):
        population = read_yaml_file(folder / "psro.yaml")["population"]
        agents = json.loads((folder / "arena" / "results.json").read_bytes())["agents"].values()
        return {
            f"the model {name}": agent["weights_sha256"]
            for name, agent in zip(population, agents, strict=False)
            if agent["kind"] == "model"
        }
    return {}


def settings_then_and_now(
    config: Path, chosen_in: Callable[[Mapping[str, Any]], Settings]
) -> tuple[Settings, Settings] | None:
    """What a study hashed for a run with this config, and what it hashes now, if they differ.

    `chosen_in` gives those of a config's settings that a key has.
    """
    stored = read_yaml_file(config)
    if stored["version"] != 1:
        return None
    old = dotted(stored)
    now = chosen_in(convert_config(stored, is_stored=True))
    if champion_method.is_of_champion(old):
        then = {key: old[key] for key in now if key in old}
        then |= {key: old[key] for key, v in champion_method.DEFAULTS.items() if old[key] != v}
    else:
        then = {key: _stored_at(key, stored) for key in now}
    return None if then == now else (then, now)


def _stored_at(key: str, config: dict[str, Any]) -> Any:
    section, dot, name = key.partition(".")
    return config[section][name] if dot else config[key]


def _variants(
    variants: Mapping[Any, Any], below: Settings, generation: int | None, source: str
) -> Iterator[tuple[Any, Any]]:
    for name, settings in variants.items():
        if not (isinstance(settings, Mapping) and settings):
            yield name, settings
        elif converted := _converted(settings, below, generation):
            yield name, converted
        else:
            lost = f"the variant {name}, which differs only in {', '.join(dotted(settings))}"
            warn_of_champion_method(source, [lost])


def _converted(settings: Mapping[str, Any], below: Settings, generation: int | None) -> Any:
    own = dotted(settings)
    if generation is None and not own.keys() & champion_method.DEFAULTS.keys():
        return settings
    return with_lasting_names(champion_method.with_new_keys(own, below), generation)
