"""Reads numbers as people type them, and refuses a count that can be read in two ways."""

import re
from decimal import Decimal
from typing import Any

import numpy as np

from tablanette_env.errors import TablanetteError, shown

COUNT_SPELLINGS = "500000, 500_000, 500k, 1.5M or 5e5"
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_DIGITS = r"[0-9]+(_[0-9]+)*"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_FLOAT = re.compile(rf"[-+]?({_DIGITS}(\.({_DIGITS})?)?|\.{_DIGITS})([eE][-+]?[0-9]+)?")
# One point or comma before three digits marks thousands in some countries, and decimals in others.
_AMBIGUOUS = re.compile(r"\+?[1-9][0-9]*[.,][0-9]{3}( ?[kKmM])?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,'’\s])[0-9]{3}(\1[0-9]{3})*")
_SHORT = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?([kKmM])")
_LONGEST_NUMBER = 100


class TypedFloat(float):
    """A float such as 500.000, which keeps its spelling in case a count was meant."""

    text = ""


def read_scalar(text: str) -> Any:
    """None, a bool, an int or a float if `text` spells one, and otherwise `text`."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if len(text) > _LONGEST_NUMBER or not _FLOAT.fullmatch(text):
        return text
    if _AMBIGUOUS.fullmatch(text):
        number = TypedFloat(text)
        number.text = text
        return number
    return int(text) if _INTEGER.fullmatch(text) else float(text)


def read_count(value: Any) -> Any:
    """An int if `value` is or spells a whole number. What is no number is left for the caller."""
    text = value.text if isinstance(value, TypedFloat) else value
    if isinstance(text, str) and len(text := text.strip()) <= _LONGEST_NUMBER:
        if _AMBIGUOUS.fullmatch(text):
            raise ambiguous_count(text)
        if _GROUPED.fullmatch(text):
            return int(re.sub(r"\D", "", text))
        if short := _SHORT.fullmatch(text):
            text = str(Decimal(short[1]).scaleb(3 if short[2] in "kK" else 6))
        if isinstance(value := read_scalar(text), str) and re.match(r"[0-9]", value):
            raise TablanetteError(f"Cannot read {shown(text)}. Write a count as {COUNT_SPELLINGS}.")
    return int(value) if isinstance(value, float) and value.is_integer() else value


def ambiguous_count(text: str) -> TablanetteError:
    return TablanetteError(
        f"{shown(text)} is ambiguous: a point or a comma marks thousands in some countries, and "
        f"decimals in others. Write a count as {COUNT_SPELLINGS}."
    )


def read_switch(value: Any) -> Any:
    """A bool for yes, no, on or off, and otherwise `value`."""
    words = {"yes": True, "on": True, "no": False, "off": False}
    return words.get(value.lower(), value) if isinstance(value, str) else value


def read_house_rule(name: str, value: Any) -> Any:
    """A pack may begin with a digit, and is no count."""
    return value if name == "pack" else read_switch(read_count(value))


def without_numpy(value: Any) -> Any:
    """A NumPy number or array as Python's own, and anything else as it is."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value
