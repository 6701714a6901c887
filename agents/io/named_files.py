"""Finds the data files that the user's code names in its strings."""

import ast
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .files import user_path

# Of weights, arrays, tables and settings
_DATA_SUFFIXES = {
    *(".ckpt", ".joblib", ".json", ".npy", ".npz", ".onnx", ".pickle", ".pkl", ".pt", ".pth"),
    *(".safetensors", ".toml", ".yaml", ".yml", ".zip"),
    *(".bin", ".csv", ".dat", ".h5", ".hdf5", ".parquet", ".tsv", ".txt"),
}
_DEPTH = 3  # of the folders that separate strings name, as in here / "data" / "w.npy"
_WRITING_MODE = re.compile(r"[wax][bt]?")
_WRITERS = {
    *("FileHandler", "basicConfig", "save", "savetxt", "savez", "to_csv", "to_json"),
    *("write_bytes", "write_text"),
}


def file_at(path: Path) -> Path | None:
    """A run's folder stands for its model."""
    # Unlike Path's methods, this does not raise for text that cannot be a path.
    return next(filter(os.path.isfile, (path, path / "model.safetensors")), None)


def files_named_by(texts: list[str], beside: Path) -> list[Path]:
    """A path is from the current folder, from the code's own, or from one that `texts` name."""
    paths = [user_path(text) for text in dict.fromkeys(texts) if text.strip("/\\")]
    folders = [Path(), beside, beside.parent]
    searched = set(folders)
    files: dict[Path, Path] = {}
    for _ in range(_DEPTH + 1):
        places = list(dict.fromkeys(folder / path for folder in folders for path in paths))
        for file in filter(None, map(file_at, places)):
            if file.suffix.lower() in _DATA_SUFFIXES:
                files.setdefault(file.resolve(), file)
        folders = [each for each in filter(os.path.isdir, places) if each not in searched]
        searched.update(folders)
    return list(files.values())


def only_written(tree: ast.Module) -> set[ast.AST]:
    """The nodes that name a file to write, such as a log, directly or through a variable."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and _writes(node)]
    written = {part for call in calls for each in _operands(call) for part in _path_parts(each)}
    read = {_name_of(node) for node in ast.walk(tree) if _is_read(node) and node not in written}
    outputs = {_name_of(node) for node in written if _is_read(node)} - read
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and outputs.issuperset(map(_name_of, node.targets)):
            written |= set(_path_parts(node.value))
    return written


def _operands(call: ast.Call) -> list[ast.expr]:
    receiver = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    return [*receiver, *call.args, *(keyword.value for keyword in call.keywords)]


def _path_parts(node: ast.expr) -> Iterator[ast.AST]:
    """Not its folders, nor what is inside another call, which may read a file."""
    yield node
    if isinstance(node, ast.BinOp):
        yield from _path_parts(node.right)
    elif isinstance(node, ast.Call) and _name_of(node.func) in ("Path", "join"):
        yield from node.args[-1:]


def _writes(call: ast.Call) -> bool:
    if _name_of(call.func) != "open":
        return _name_of(call.func) in _WRITERS
    texts = [str(each.value) for each in _operands(call) if isinstance(each, ast.Constant)]
    return any(map(_WRITING_MODE.fullmatch, texts))


def _is_read(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load)


def _name_of(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)
