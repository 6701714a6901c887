"""What an imported module runs, where that is not what its file says.

The file may have been edited since the import, or a script may have set the module's constants.
"""

import ast
import collections
import contextlib
import dis
import importlib.machinery
import inspect
import sys
import types
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

_FIRST_READ: dict[str, tuple[object, bytes]] = {}  # by module: the spec of its import, and its text
_CONSTANT = (types.NoneType, bool, int, float, complex, str, bytes)


def text_as_loaded(name: str, file: Path) -> bytes:
    """As it was when first read after the import. A reload gives a module a new spec."""
    text = file.read_bytes()
    if (spec := getattr(sys.modules.get(name), "__spec__", None)) is None:
        return text
    known, first = _FIRST_READ.get(name, (None, text))
    if known is not spec or (first != text and _is_patched(name, first)):
        _FIRST_READ[name] = spec, text
    return _FIRST_READ[name][1]


def _is_patched(name: str, text: bytes) -> bool:
    """IPython's autoreload replaces functions in place."""
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return True
    found = departures(name, text, tree, variables_in([tree]))
    return any(label.endswith("()") for label in found)


def variables_in(trees: Iterable[ast.Module]) -> set[str]:
    """The names that this code itself gives another value, such as a counter's."""
    names = set()
    for tree in trees:
        for node in ast.walk(tree):
            if isinstance(node, ast.Global):
                names |= set(node.names)
            elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                names.add(node.attr)
    return names


def departures(name: str, text: bytes, tree: ast.Module, variables: set[str]) -> dict[str, str]:
    """By name, the constants and functions of `tree`, a part of `text`, that are otherwise."""
    module = sys.modules.get(name)
    # Another loader, such as pytest's, may rewrite the code.
    if type(getattr(module, "__loader__", None)) is not importlib.machinery.SourceFileLoader:
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):  # the import has given them
            compiled = compile(text, name, "exec", dont_inherit=True)
    except SyntaxError:
        return {name: "does not compile"}
    functions = {code.co_qualname: code for code in _nested(compiled)}
    return dict(_in_scope(module, "", tree.body, functions, variables))


def _in_scope(
    owner: Any,
    prefix: str,
    body: list[ast.stmt],
    functions: dict[str, types.CodeType],
    variables: set[str],
) -> Iterator[tuple[str, str]]:
    bindings = collections.Counter(name for each in body for name in _bound_by(each))
    for statement in body:
        name = next(_bound_by(statement), None)
        if name is None or bindings[name] > 1 or name in variables:
            continue
        label = prefix + name
        loaded = vars(owner).get(name, ...)
        if isinstance(statement, ast.ClassDef) and isinstance(loaded, type):
            yield from _in_scope(loaded, f"{label}.", statement.body, functions, variables)
        elif isinstance(statement, ast.FunctionDef) and label in functions:
            if found := _other_function(statement, functions[label], loaded):
                yield f"{label}()", found
        elif _sets_a_name(statement) and _is_other_constant(statement.value, loaded):
            yield label, repr(loaded)


def _bound_by(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.alias):
        yield node.asname or node.name
    elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    else:
        for child in ast.iter_child_nodes(node):
            yield from _bound_by(child)


def _sets_a_name(statement: ast.stmt) -> TypeGuard[ast.Assign | ast.AnnAssign]:
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Name) for target in statement.targets)
    return isinstance(statement, ast.AnnAssign)


def _is_other_constant(written: ast.expr | None, loaded: Any) -> bool:
    with contextlib.suppress(ValueError, TypeError):  # it is computed
        value = ... if written is None else ast.literal_eval(written)
        return _is_constant(value) and _is_constant(loaded) and repr(value) != repr(loaded)
    return False


def _is_constant(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return type(value) in _CONSTANT or isinstance(value, np.number)


def _other_function(written: ast.FunctionDef, compiled: types.CodeType, loaded: Any) -> str | None:
    if loaded is ... and not written.name.startswith("__"):  # which a class would rename
        return "missing"
    wrapped: Any = loaded.fget if isinstance(loaded, property) else loaded
    function = inspect.unwrap(wrapped)
    if not isinstance(function, types.FunctionType):
        return None
    if written.decorator_list and function.__code__.co_qualname != compiled.co_qualname:
        return None
    pairs = zip(written.args.defaults, function.__defaults__ or (), strict=False)
    defaults = [value for default, value in pairs if _is_other_constant(default, value)]
    steps = _steps(function.__code__)
    return repr([steps, defaults]) if defaults or steps != _steps(compiled) else None


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _steps(code: types.CodeType) -> list[str]:
    return [step_text(step) for each in _nested(code) for step in dis.get_instructions(each)]


def step_text(step: dis.Instruction) -> str:
    """The same in every process, and on any line."""
    argument = step.argval
    if isinstance(argument, types.CodeType):
        argument = None
    elif isinstance(argument, frozenset):
        argument = sorted(map(repr, argument))
    return f"{step.opname} {argument!r}"
