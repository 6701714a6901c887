"""Reads the user's modules without running them: their code, and the data files that it names."""

import ast
import contextlib
import importlib.machinery
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .loaded_code import departures, text_as_loaded, variables_in
from .named_files import only_written
from .own_code import look_in_current_folder

_OURS = ("agents", "tablanette_env", "tablanette_play")
# With one of these, a module may reach a definition that it does not name.
_REFLECTION = {"globals", "vars", "modules", "eval", "exec", "__subclasses__", "__getattr__"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Source(NamedTuple):
    module: str
    entry: str | None  # the attribute whose needs it is cut down to
    file: Path
    code: bytes  # without comments, docstrings and layout
    literals: list[str]  # but those that name a file to write


def sources_of(module: str, attribute: str | None = None) -> Iterator[Source]:
    """Of `module`, and of the user's modules that it imports, directly or not.

    With `attribute`, the functions and classes of `module` that it has no use for are left out.
    The code of a module that has been imported is the code that it runs.
    """
    found = list(_parsed(module, attribute))
    variables = variables_in(tree for _, _, tree in found)
    for source, text, tree in found:
        is_own = is_own_module(source.module)
        others = departures(source.module, text, tree, variables) if is_own else {}
        yield source._replace(code=source.code + repr(others).encode()) if others else source


def _parsed(module: str, attribute: str | None) -> Iterator[tuple[Source, bytes, ast.Module]]:
    package = module.partition(".")[0]
    waiting = [(module, attribute), *((parent, None) for parent in _parents(module))]
    seen = set()
    while waiting:
        name, entry = task = waiting.pop()
        if task in seen or (file := module_file(name)) is None:
            continue
        seen.add(task)
        if name.partition(".")[0] != package and not is_own_module(name):
            continue
        text = text_as_loaded(name, file)
        try:
            tree = ast.parse(text)
        except (SyntaxError, ValueError):  # an extension module, or one that will fail at import
            yield Source(name, entry, file, text, []), text, ast.Module([], [])
            continue
        tree.body = _needed([each for each in tree.body if not _is_main_block(each)], entry)
        _drop_docstrings(tree)
        literals = list(_literals(tree, only_written(tree)))
        yield Source(name, entry, file, ast.unparse(tree).encode(), literals), text, tree
        own_package = name if file.stem == "__init__" else name.rpartition(".")[0]
        waiting += [(imported, None) for imported in _imports(tree, own_package)]


def module_file(name: str) -> Path | None:
    """None for a module that is ours, Python's own, or not there. No parent package is imported."""
    first, *rest = name.split(".")
    if first in _OURS or first in sys.stdlib_module_names or first == "__main__":
        return None
    origin = getattr(sys.modules.get(name), "__file__", None)
    if origin is None:
        look_in_current_folder()
        with contextlib.suppress(ImportError, ValueError):
            spec = importlib.util.find_spec(first)
            for part in rest:
                folders = spec.submodule_search_locations if spec else None
                spec = importlib.machinery.PathFinder.find_spec(part, list(folders or ()))
            origin = spec.origin if spec else None
    return Path(origin) if origin and Path(origin).is_file() else None


def is_own_module(name: str) -> bool:
    """Whether it is the user's, and not an installed library's."""
    file = module_file(name)
    installed = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return file is not None and not any(map(file.is_relative_to, installed))


def _parents(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


def _imports(tree: ast.Module, package: str) -> Iterator[str]:
    """All that may be modules, those imported inside a function too."""
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with contextlib.suppress(ImportError):
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names = [f"{base}.{alias.name}" for alias in node.names]
        for name in names:
            yield from (name, *_parents(name))


def _is_main_block(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.If) or statement.orelse:
        return False
    return ast.unparse(statement.test) == "__name__ == '__main__'"


def _needed(statements: list[ast.stmt], entry: str | None) -> list[ast.stmt]:
    """All but the definitions that nothing else mentions. A decorator may register one."""
    if entry is None:
        return statements
    spare = [each for each in statements if isinstance(each, _DEFINITIONS)]
    spare = [each for each in spare if not each.decorator_list]
    words = {entry.partition(".")[0]} | _words(each for each in statements if each not in spare)
    while used := [each for each in spare if each.name in words or words & _REFLECTION]:
        spare = [each for each in spare if each not in used]
        words |= _words(used)
    return [each for each in statements if each not in spare]


def _words(statements: Iterable[ast.AST]) -> set[str]:
    words = set()
    for statement in statements:
        words |= set(_literals(statement))
        for node in ast.walk(statement):
            if isinstance(node, ast.Name):
                words.add(node.id)
            elif isinstance(node, ast.Attribute):
                words.add(node.attr)
    return words


def _literals(tree: ast.AST, left_out: Container[ast.AST] = ()) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in left_out:
            yield node.value


def _drop_docstrings(tree: ast.Module) -> None:
    for node in ast.walk(tree):
        if isinstance(node, (ast.Module, *_DEFINITIONS)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:]
