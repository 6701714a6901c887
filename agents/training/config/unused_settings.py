"""Finds the settings that somebody chose for a run, and that do nothing in it."""

from typing import Any

from .overrides import flatten
from .run_config import RunConfig


def unused_in(config: RunConfig, layers: list[dict[str, Any]]) -> dict[str, str]:
    """By key, what to tell the user. `layers` are the config's file and then its overrides.

    A setting is let through if a later layer is what made it idle, as `game=xeri` does to a recipe
    that learns a belief. So is one in a file that a run wrote, which spells out every key, and a
    size that stands beside the choice of the network, as in a grid of both.
    """
    values = flatten(config.model_dump())
    chosen = flatten(config.model_dump(exclude_defaults=True))
    found = {}
    for key, (reason, causes, is_size) in config.unused_settings().items():
        holders = [number for number, layer in enumerate(layers) if key in layer]
        if key not in chosen or not holders:
            continue
        own, *later = layers[holders[-1] :]
        section = {each for each in values if each.partition(".")[0] == key.partition(".")[0]}
        excusing = [own, *later] if is_size else later
        if not section <= own.keys() and not any(layer.keys() & causes for layer in excusing):
            found[key] = f"{key} does nothing in this run: {reason}. Drop it."
    return found
