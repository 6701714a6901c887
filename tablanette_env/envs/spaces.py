"""The Gymnasium spaces, built from the engine's layout."""

from typing import Any

from gymnasium import spaces
from numpy import float32, uint8

from ..engine.actions import ACTIONS
from ..engine.layout import BYTE_LIMIT, FIELDS, PREVIEWS_SHAPE


def observation_space(previews: bool, as_floats: bool = False) -> spaces.Space[Any]:
    parts: dict[str, Any] = {f.name: (f.high, (f.length,), f.dtype) for f in FIELDS}
    if previews:
        parts["previews"] = BYTE_LIMIT, PREVIEWS_SHAPE, uint8
    return spaces.Dict(
        {
            key: spaces.Box(0, high, shape, float32 if as_floats else dtype)
            for key, (high, shape, dtype) in parts.items()
        }
    )


def action_space() -> spaces.Discrete:
    return spaces.Discrete(ACTIONS)
