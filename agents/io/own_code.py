"""Imports the user's own code, named as "module:attribute"."""

import importlib
import inspect
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tablanette_env.errors import TablanetteError, shown, unknown

OWN_MODULES: set[str] = set()  # those that the user has named
_LOCAL: dict[str, Any] = {}  # classes that were passed in, and that no import would find
_CODE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def names_code(name: str) -> bool:
    return _CODE.fullmatch(name) is not None


def name_of_class(found: Any) -> tuple[str, bool]:
    """A name that `import_attribute` takes, and whether it would in another process too."""
    parts = found.__qualname__.split(".")
    name = f"{found.__module__}:" + ".".join(part.strip("<>") for part in parts)
    _LOCAL.pop(name, None)
    if _under_its_name(found) is not found:
        _LOCAL[name] = found
    return name, is_importable(found)


def is_importable(found: Any) -> bool:
    """Whether another process would find this class or function by its name."""
    return found.__module__ != "__main__" and _under_its_name(found) is found


def _under_its_name(found: Any) -> Any:
    return _attribute_of(found.__module__, found.__qualname__)


def _attribute_of(module: str, attribute: str) -> Any:
    owner = sys.modules.get(module)
    for part in attribute.split("."):
        owner = getattr(owner, part, None)
    return owner


def lives_in_this_process(name: str) -> bool:
    """Whether "module:attribute" is of the script that runs, or was defined inside a function."""
    return name in _LOCAL or name.startswith("__main__:")


def is_at_hand(name: str) -> bool:
    """Whether such a "module:attribute" is one that this process has."""
    module, _, attribute = name.partition(":")
    return name in _LOCAL or _attribute_of(module, attribute) is not None


def look_in_current_folder() -> None:
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    importlib.invalidate_caches()


def import_attribute(name: str) -> Any:
    """What "module:attribute" names. The module may be in the current folder."""
    if name in _LOCAL:
        return _LOCAL[name]
    module_name, _, attribute = name.partition(":")
    if module_name.endswith(".py") and Path(module_name).is_file():
        module_name = module_name.removesuffix(".py")
    look_in_current_folder()
    OWN_MODULES.add(module_name)
    try:
        found = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # the user's module is there, and its own traceback is the best help
        raise TablanetteError(
            f"There is no module {shown(module_name)}. Put it in the current folder, or install it."
        ) from None
    for part in attribute.split("."):
        if not hasattr(found, part):
            public = [known for known in dir(found) if not known.startswith("_")]
            raise TablanetteError(unknown(f"attribute of {module_name}", part, public))
        found = getattr(found, part)
    return found


def call_attribute(name: str, options: Mapping[str, Any], how: str = "network.options") -> Any:
    """What the class or factory `name` makes of `options`. `how` says where those are written."""
    factory = import_attribute(name)
    try:
        inspect.signature(factory).bind(**options)
    except (TypeError, ValueError) as error:
        raise TablanetteError(
            f"Cannot call {name}: {error}. Name a class or factory, and give its arguments as "
            f"{how}."
        ) from None
    return factory(**options)


def untrusted(what: str, name: str) -> TablanetteError:
    return TablanetteError(
        f"{what} names the code {shown(name)}, and comes from a file. If you trust that file, add "
        "--trust-code (in Python, trust_code=True)."
    )
