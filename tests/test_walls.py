"""What import-linter cannot see: a private attribute of the environment's, used outside it."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
_NOT_ITS_ALONE = {"_fields", "_kind", "_options"}  # of a NamedTuple, a result and an agent


def nodes_in(package):
    for file in sorted((ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            yield file.relative_to(ROOT), node


def private_names_of(package):
    names = set()
    for _, node in nodes_in(package):
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
    return {name for name in names if name.startswith("_") and not name.startswith("__")}


@pytest.mark.parametrize("package", ["agents", "tablanette_play"])
def test_nothing_private_to_the_environment_is_reached(package):
    private = private_names_of("tablanette_env") - _NOT_ITS_ALONE
    assert {"_games", "_around"} <= private
    reached = [
        f"{file}:{node.lineno} {node.attr}"
        for file, node in nodes_in(package)
        if isinstance(node, ast.Attribute) and node.attr in private
        if ast.unparse(node.value) not in ("self", "cls", "super()")
    ]
    assert reached == []
