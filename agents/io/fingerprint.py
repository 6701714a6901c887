"""A fingerprint has a hash of each thing that stored work depends on, beside its settings.

Work is reused or resumed only under the fingerprint that it was made with. This module has the
parts for code and for files. `players/fingerprints.py` puts together those of an agent.

- Code in a module is known by that module's source, and that of the user's modules that it imports.
  Comments, docstrings, a main block and unused, undecorated functions do not count.
- Code in a script, a notebook or a function is known by its bytecode, and the variables that it
  reads.
- An object is known by its class, and by its attributes after `reset(0)`, tensors included.
- A file that an option or a string in the code names is known by its contents. One that changes
  during a run is taken for that run's output.

It cannot see installed libraries, environment variables, a server, a file whose name is computed,
or a script's change to a module's variable that is no constant.
"""

import contextlib
import dis
import hashlib
import pickle
import random
import sys
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tablanette_env import TablanetteError

from .files import hash_of, user_path
from .loaded_code import step_text
from .named_files import file_at, files_named_by
from .own_code import import_attribute, is_at_hand, is_importable, lives_in_this_process, names_code
from .sources import is_own_module, sources_of

Fingerprint = dict[str, str]  # by what a message calls the part, such as "the module my_bots"

_ALLOW = "run train.py --resume DIR --allow-changed-code (in Python, allow_changed_code=True)"
ALL_THE_SAME = f"To go on all the same, as after mending a crash, {_ALLOW}"
# How the names of parts begin
_CODE = "the code of "
_MODULE = "the module "
_FILE = "the file "
_LOADED = "the data loaded by "
STATE = "the state of "
_PLAIN = (types.NoneType, bool, int, float, complex, str, bytes, bytearray)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)
_WITHOUT_DATA = (*_PLAIN, *_GENERATORS, type, types.ModuleType)


def changes(before: Fingerprint, now: Fingerprint) -> list[str]:
    """The parts of `before` that are otherwise now. One may have moved, and have another name."""
    moved = {digest for part, digest in now.items() if part not in before}
    return [
        part
        for part, digest in before.items()
        if (now[part] != digest if part in now else digest not in moved)
    ]


def changed_since(work: str, parts: list[str], way_on: str) -> TablanetteError:
    verb = "has" if len(parts) == 1 else "have"
    return TablanetteError(
        f"Since {work} began, {' and '.join(parts)} {verb} changed or gone. Put back what was "
        f"there, or {way_on}."
    )


def unknown_code(work: str, now: Fingerprint, way_on: str) -> TablanetteError:
    return TablanetteError(
        f"{work} was stored without a record of {' and '.join(code_in(now))}, so a change would go "
        f"unnoticed. If there has been none, {_ALLOW} once. Otherwise {way_on}."
    )


def code_in(fingerprint: Fingerprint) -> Fingerprint:
    return {part: each for part, each in fingerprint.items() if part.startswith((_CODE, _MODULE))}


def imported_code_in(fingerprint: Fingerprint) -> Fingerprint:
    """What another process reads from files. The rest is sent to it, and cannot differ."""
    return {
        part: each
        for part, each in code_in(fingerprint).items()
        if part.startswith(_MODULE) or names_code(part.removeprefix(_CODE))
    }


def comes_with_code(part: str) -> bool:
    """Whether it is the user's code, a file that the code names, or the state of its object."""
    return part.startswith((_CODE, _MODULE, _FILE, _LOADED, STATE))


def is_named_by_code(part: str) -> bool:
    """Whether it is data that the user's code may write as well as read."""
    return part.startswith((_FILE, _LOADED))


def without_rewritten_files(fingerprint: Fingerprint) -> Fingerprint:
    """A named file that changes while the work is under way is its output, such as a log."""

    def is_rewritten(part: str, digest: str) -> bool:
        with contextlib.suppress(OSError):
            return part.startswith(_FILE) and hash_of_file(Path(part.removeprefix(_FILE))) != digest
        return False

    return {part: each for part, each in fingerprint.items() if not is_rewritten(part, each)}


def hash_of_file(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def of_code(name: str) -> Fingerprint:
    """Of "module:attribute", with what it imports and the data files that it names."""
    if lives_in_this_process(name):
        return of_object(name, import_attribute(name)) if is_at_hand(name) else {}
    module, _, attribute = name.partition(":")
    return _of_module(module.removesuffix(".py"), attribute)


def of_options(options: Any) -> Fingerprint:
    """Of the files and run folders that these options of the user's code name."""
    files = (file_at(user_path(text)) for text in _texts_in(options))
    return _of_files(filter(None, files))


def _of_literals(literals: Any, beside: Path) -> Fingerprint:
    return _of_files(files_named_by(list(_texts_in(literals)), beside))


def _of_files(files: Iterable[Path]) -> Fingerprint:
    return {f"{_FILE}{file}": hash_of_file(file) for file in files}


def of_loaded_data(name: str, value: Any, key_of: Callable[[Any], str | None]) -> Fingerprint:
    """Of the arrays and tensors that it holds, wherever it got them, and of what has a key."""
    found: list[Any] = []
    seen = {}  # each is kept, so that its id stays its own
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, _WITHOUT_DATA) or id(each) in seen:
            continue
        seen[id(each)] = each
        if isinstance(each, np.ndarray | np.generic):
            found.append([each.dtype.str, each.shape, _values_of(each)])
        elif (key := key_of(each)) is not None:
            found.append(key)
        else:
            waiting += _cells_of(each) if isinstance(each, types.FunctionType) else _contents(each)
    return {_LOADED + name: hash_of(found)} if found else {}


def _values_of(array: Any) -> str | None:
    """Those of an array of objects are addresses."""
    return None if array.dtype.hasobject else hashlib.sha256(array.tobytes()).hexdigest()


def of_object(name: str, value: Any) -> Fingerprint:
    """Of its attributes, and of the user's code that it holds, however deep."""
    walk = _Walk()
    walk.add(value)
    if isinstance(value, type | types.FunctionType) and is_importable(value):
        return walk.parts | of_code(f"{value.__module__}:{value.__qualname__}")
    if is_importable(type(value)):  # which may be installed, and still the user's
        walk.parts |= of_code(f"{type(value).__module__}:{type(value).__qualname__}")
    if walk.code:
        walk.parts[_CODE + name] = hash_of(walk.code)
    return walk.parts | {STATE + name: walk.state.hexdigest()}


def _of_module(module: str, attribute: str | None) -> Fingerprint:
    found = {}
    for source in sources_of(module, attribute):
        part = f"{_CODE}{module}:{attribute}" if source.entry else _MODULE + source.module
        found[part] = hashlib.sha256(source.code).hexdigest()
        found |= _of_literals(source.literals, source.file.parent)
    return found


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value:
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _texts_in(each)


class _Walk:
    """Goes through an object as cloudpickle does, whose own bytes differ from process to process.

    What a worker would import is known by its source file. What it would be sent, such as a class
    from the script or a lambda, is known by its bytecode and the variables that it reads.
    """

    def __init__(self) -> None:
        self.state = hashlib.sha256()
        self.code: list[str] = []
        self.parts: Fingerprint = {}
        self._seen: dict[int, tuple[int, Any]] = {}  # each is kept, so that its id stays its own

    def add(self, value: Any) -> None:
        waiting = [value]
        while waiting:
            waiting += reversed(self._visit(waiting.pop()))

    def _visit(self, value: Any) -> list[Any]:
        """Returns what it holds."""
        if type(value) in _PLAIN:
            self._note(value)
            return []
        if type(value) is not tuple:  # equal tuples are one object or two, as Python likes
            if id(value) in self._seen:
                self._note(f"object {self._seen[id(value)][0]}")
                return []
            self._seen[id(value)] = len(self._seen), value
        if isinstance(value, types.ModuleType):
            return self._visit_import(value.__name__, None)
        if isinstance(value, type | types.FunctionType):
            return self._visit_definition(value)
        held = _contents(value)
        self._note(f"{len(held)} in a")
        return [type(value), *held]

    def _note(self, value: Any) -> None:
        text = value if isinstance(value, bytes | bytearray) else repr(value).encode()
        self.state.update(b"%d:" % len(text) + text)

    def _visit_import(self, module: str, attribute: str | None) -> list[Any]:
        self._note(f"{module}:{attribute}")
        if is_own_module(module):
            self.parts |= _of_module(module, attribute)
        return []

    def _visit_definition(self, found: Any) -> list[Any]:
        module = str(found.__module__)
        is_library = module != "__main__" and module in sys.modules and not is_own_module(module)
        if is_importable(found) or (is_library and isinstance(found, type)):
            return self._visit_import(module, found.__qualname__)
        if isinstance(found, type):
            members = vars(found).items()
            own = {k: v for k, v in members if callable(v) or not k.startswith("__")}
            return [found.__bases__, own]
        names = self._visit_code(found.__code__)
        used = {} if is_library else {k: found.__globals__[k] for k in names & {*found.__globals__}}
        cells = _cells_of(found)
        return [sorted(used.items()), cells, found.__defaults__, found.__kwdefaults__, vars(found)]

    def _visit_code(self, code: types.CodeType) -> set[str]:
        """Returns the global names that it reads."""
        names = set()
        constants = []
        for step in dis.get_instructions(code):
            argument = step.argval
            if isinstance(argument, types.CodeType):
                names |= self._visit_code(argument)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                names.add(argument)
            elif step.opname == "IMPORT_NAME" and argument:
                self._visit_import(argument, None)
            elif step.opname == "LOAD_CONST":
                constants.append(argument)
            self.code.append(step_text(step))
        self.parts |= _of_literals(constants, Path(code.co_filename).parent)
        return names


def _cells_of(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or () if cell != types.CellType()]


def _contents(value: Any) -> list[Any]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) is dict:
        return [each for pair in value.items() for each in pair]
    if type(value) in (set, frozenset):
        return sorted(value, key=repr)
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
        is_lazy = sys.modules["torch"].nn.parameter.is_lazy(value)
        return [] if is_lazy else [value.detach().cpu().to_dense().double().numpy()]
    try:
        reduced = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
    except Exception:  # pickling can raise anything, and a lock or a file has no state to go by
        return [getattr(value, "__dict__", None)]
    if isinstance(reduced, str):  # a name, as of a cached function
        return [reduced, getattr(value, "__wrapped__", None)]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]
