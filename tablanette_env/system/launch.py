"""Starts the commands, once it is sure that `agents` is ours.

The OpenAI Agents SDK has a package of that name too, so this check cannot live there.
"""

import gc
import importlib
import importlib.metadata
import importlib.util
import sys
from pathlib import Path

_SDK = "openai-agents"
_CLASH = f'The OpenAI Agents SDK ({_SDK}) and Tablanette both have a package called "agents"'
_APART = "Give each a virtual environment of its own."
_REINSTALL = "pip install --force-reinstall --no-deps . in a clone of Tablanette"


def train() -> None:
    launch("agents.cli.train")


def evaluate() -> None:
    launch("agents.cli.evaluate")


def play() -> None:
    launch("tablanette_play.command")


def compile_all() -> None:
    launch("agents.cli.compile")


def launch(command: str) -> None:
    """Call the `main` of a module that needs `agents`."""
    spec = importlib.util.find_spec("agents")
    found = Path(spec.origin) if spec and spec.origin else None
    has_sdk = any(True for _ in importlib.metadata.distributions(name=_SDK))
    if found is None or not _is_ours(found):
        print(f"Error: {_explain(found, has_sdk)}", file=sys.stderr)
        sys.exit(2)
    if has_sdk:
        print(f"Warning: {_CLASH}, and here ours hides the SDK's. {_APART}", file=sys.stderr)
    collect_less_often()
    importlib.import_module(command).main()


def collect_less_often() -> None:
    """For our own processes. Importing torch sets off full collections that free nothing."""
    gc.set_threshold(*gc.get_threshold()[:2], 100)


def _is_ours(init: Path) -> bool:
    """pip lets two packages share a folder, where the later one's __init__.py wins."""
    return (init.parent / "arena").is_dir() and b"Tablanette" in init.read_bytes()


def _explain(found: Path | None, has_sdk: bool) -> str:
    if has_sdk:
        return (
            f"{_CLASH}, and here the SDK has hidden or overwritten ours. {_APART} To mend this "
            f"one, run pip uninstall {_SDK}, and then {_REINSTALL}."
        )
    if found is None:
        return (
            f'Tablanette\'s package "agents" is missing or incomplete. Uninstalling the OpenAI '
            f"Agents SDK does that, as its package has the same name. Run {_REINSTALL}."
        )
    return (
        f"{found} hides Tablanette's package \"agents\". Rename it, or take it off Python's path."
    )
