"""Short names for tables and figures."""

import collections
import re
from collections.abc import Collection, Iterable

from tablanette_env.errors import TablanetteError, shown

from ..io.own_code import names_code
from .built_in import BUILT_IN

MAX_NAME = 200


def read_name(name: object) -> str:
    """A name that the user has chosen. A number, such as a count of steps, stands for its text."""
    text = str(name).strip() if type(name) in (int, float) or isinstance(name, str) else ""
    if not (0 < len(text) <= MAX_NAME and text.isprintable()):
        raise TablanetteError(
            f'name must be one line of up to {MAX_NAME} characters, such as "dmc", not '
            f"{shown(name)}."
        )
    return text


def short_names(names: Iterable[str], chosen: Collection[str] = ()) -> dict[str, str]:
    """For each name, the shortest ending that no other shares. Those in `chosen` stay whole.

    "runs/study/wide/best" becomes "wide/best", and "my_bots:Bot,risk=2" becomes "Bot,risk=2".
    "runs/champion" and "my_bots:greedy" stay whole, as they are not the built-in players.
    """
    forms = {name: [name] if name in chosen else _endings(name) for name in names}
    while True:
        uses = collections.Counter(each[0] for each in forms.values())
        if not (shared := [each for each in forms.values() if uses[each[0]] > 1 and each[1:]]):
            return {name: each[0] for name, each in forms.items()}
        for each in shared:
            del each[0]


def _endings(name: str) -> list[str]:
    """From the shortest to the whole name."""
    head = re.split(r",(?=[^,/\\]*=)| (?=\(\d+\)$)", name)[0]
    rest = name[len(head) :]
    if name.startswith(("{", "[")):
        return [name]
    if names_code(head):
        attribute = head.partition(":")[2]
        return [name] if is_built_in(attribute) else [attribute + rest, name]
    path = re.sub(r"([/\\]model)?\.safetensors$|[/\\]+$", "", head)
    parts = re.split(r"[/\\]", path)
    says_little = re.fullmatch(r"all|best|kept|pool|self|seed-\d+|\d+|\.+", parts[-1])
    fewest = 2 if says_little or is_built_in(parts[-1]) else 1
    return [*("/".join(parts[-n:]) + rest for n in range(fewest, len(parts) + 1)), name]


def is_built_in(name: str) -> bool:
    """In any spelling that `load` takes."""
    return name.lower().replace("_", "-") in BUILT_IN


def brief(name: str, limit: int = 40) -> str:
    """For a sentence or a legend about one opponent, whose description may be a long mix."""
    short = short_names([name])[name]
    return short if len(short) <= limit else "its opponent"
