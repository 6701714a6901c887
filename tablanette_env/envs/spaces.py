"""The Gymnasium spaces, built from the engine's layout."""

from typing import Any

from gymnasium import spaces
from numpy import uint8

from ..engine.actions import ACTIONS
from ..engine.layout import BYTE_LIMIT, FIELDS, PREVIEWS_SHAPE


def observation_space(previews: bool) -> spaces.Space[Any]:
    boxes: dict[str, Any] = {f.name: spaces.Box(0, f.high, (f.length,), f.dtype) for f in FIELDS}
    if previews:
        boxes["previews"] = spaces.Box(0, BYTE_LIMIT, PREVIEWS_SHAPE, uint8)
    return spaces.Dict(boxes)


def action_space() -> spaces.Discrete:
    return spaces.Discrete(ACTIONS)
