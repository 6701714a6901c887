"""`method: champion` of config version 1, which is policy iteration with the champion's network."""

from collections.abc import Mapping
from typing import Any, TypeAlias

Settings: TypeAlias = dict[str, Any]  # by dotted key

SECTIONS = ("practice", "widths")
DEFAULTS: Settings = {
    "widths.state": 128,
    "widths.move": 192,
    "widths.deep": 64,
    "widths.belief": 128,
    "widths.value": 192,
    "practice.deals": 32,
    "practice.learning_rate": 3e-3,
    "practice.weight_decay": 0.02,
    "practice.temperature": 0.15,
    "practice.final_temperature": 0.08,
    "practice.reach": 0.5,
    "practice.least_chance": 0.02,
    "practice.belief": True,
    "practice.critic_after": 3,
    "practice.trace": 0.8,
    "practice.pool_share": 0.0,
    "practice.opponent": "self",
    "practice.mimic_share": 0.04,
}
_NEW_KEYS = {
    "practice.deals": "policy_iteration.batch_deals",
    "practice.learning_rate": "policy_iteration.learning_rate",
    "practice.weight_decay": "policy_iteration.weight_decay",
    "practice.temperature": "policy_iteration.temperature",
    "practice.final_temperature": "policy_iteration.final_temperature",
    "practice.reach": "policy_iteration.alternative_temperature",
    "practice.least_chance": "policy_iteration.min_probability",
    "practice.belief": "policy_iteration.learn_belief",
    "practice.critic_after": "policy_iteration.horizon",
    "practice.trace": "policy_iteration.td_lambda",
    "practice.opponent": "env.opponent",
}
_NEW_VALUES = {
    ("practice.critic_after", None): 24,  # no batch is as long, so no rollout is cut short
    ("practice.temperature", 0): 1e-3,
    ("practice.final_temperature", 0): 1e-3,
}
_GONE = {
    "practice.pool_share": "it has no pool",
    "practice.mimic_share": "it trains no opponent model",
}
_AS_POLICY_ITERATION: Settings = {
    "method": "policy_iteration",
    "env.opponent": "self",
    "env.previews": False,
    "env.lookahead": True,
    "network.kind": "champion",
    "policy_iteration.envs": 1024,
    "policy_iteration.learn_belief": True,
}


def is_of_champion(settings: Mapping[str, Any]) -> bool:
    return str(settings.get("method")).strip().lower() == "champion"


def as_policy_iteration(settings: Settings) -> Settings:
    """Of a whole config."""
    converted = _AS_POLICY_ITERATION | with_new_keys(settings, {}) | {"method": "policy_iteration"}
    if converted["env.opponent"] != "self" and converted.get("players") == 4:
        converted["env.partner"] = "self"  # the learner had its whole side
    return converted


def with_new_keys(settings: Settings, below: Settings) -> Settings:
    """Of settings that are laid over those `below`. A misspelled key is refused later."""
    converted = {}
    for key, value in settings.items():
        if key in _NEW_KEYS:
            replacements = (new for old, new in _NEW_VALUES.items() if old == (key, value))
            converted[_NEW_KEYS[key]] = next(replacements, value)
        elif key not in DEFAULTS:
            converted[key.replace("practice.", "policy_iteration.")] = value
    if _widths(settings):
        converted["network.options"] = _widths(below | settings)
    if settings.get("practice.opponent", "self") != "self":
        converted["policy_iteration.learn_belief"] = False
    return converted


def without_effect(settings: Settings) -> list[str]:
    """Each of these settings that did something and does nothing now, with the reason."""
    found = [f"{key}={settings[key]}, as {why}" for key, why in _GONE.items() if settings.get(key)]
    if settings.get("practice.opponent", "self") != "self" and settings.get("practice.belief"):
        found.append("practice.belief=true, as it learns a belief in self-play alone")
    return found


def _widths(settings: Settings) -> dict[str, Any]:
    keys = (key for key in DEFAULTS if key.startswith("widths.") and key in settings)
    return {key.removeprefix("widths."): settings[key] for key in keys}
