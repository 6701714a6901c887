"""The errors that bad input raises, and the checks that word them."""

import difflib
import numbers
import sys
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np


class TablanetteError(ValueError):
    """A mistake in what was asked for. The message names the cause, and nothing has changed."""


class CardError(TablanetteError):
    """A card that is unknown, malformed, repeated or missing."""


class IllegalMoveError(TablanetteError):
    """A move or action that the rules do not allow now."""


class TooManyMovesError(TablanetteError):
    """The whole list of legal moves was needed, on a table with too many to list."""


class UnknownOptionError(TablanetteError, TypeError):
    """A keyword that nothing reads. Libraries try again without it if they find Python's words."""


def shown(value: object) -> str:
    """A value as a message quotes it: short, whatever was passed."""
    text = f'"{value}"' if isinstance(value, str) else repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices, with the nearest one."""
    by_lower = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(str(name)[:80].lower(), by_lower, n=1):
        return f'Unknown {what} {shown(name)}. Did you mean "{by_lower[nearest[0]]}"?'
    return f"Unknown {what} {shown(name)}. Choose from: {', '.join(by_lower.values())}."


def require_known(what: str, names: Iterable[str], choices: Collection[str]) -> None:
    """Refuse any keyword that is not among the choices."""
    for name in names:
        if name not in choices:
            usual = f"(got an unexpected keyword argument {str(name)[:80]!r})"
            raise UnknownOptionError(f"{unknown(what, name, choices)} {usual}")


def one_of(what: str, name: object, choices: Iterable[str]) -> str:
    """The choice that `name` spells, whatever its letter case and surrounding spaces."""
    choices = list(choices)
    if isinstance(name, str) and name.strip().lower() in choices:
        return name.strip().lower()
    raise TablanetteError(unknown(what, name, choices))


def whole_number(what: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int from `low` to `high`."""
    if isinstance(value, (int, numbers.Integral)) and not isinstance(value, bool):  # int is quick
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    limits = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
    raise TablanetteError(f"{what} must be a whole number {limits}, not {shown(value)}.")


def positive_number(what: str, value: Any) -> float:
    """A finite number above 0, as an int if it is whole."""
    value = value.item() if isinstance(value, np.generic) else value
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if is_number and 0 < value <= sys.float_info.max:
        return int(value) if value == int(value) else float(value)
    raise TablanetteError(f"{what} must be a positive number, not {shown(value)}.")


def true_or_false(what: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise TablanetteError(f"{what} must be True or False, not {shown(value)}.")
