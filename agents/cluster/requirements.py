"""Checks that a worker has the libraries, code, models and devices that a command requires."""

import hashlib
import importlib.machinery
import importlib.metadata
import json
import pickle
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..io.files import hash_of
from ..io.fingerprint import code_in, hash_of_file, of_code, of_object
from ..io.own_code import import_attribute
from ..nn.model_file import MODEL_FILE
from ..players.specs import single_specs
from ..processes.children import Origin, start_python

# Those that a result can depend on
_LIBRARIES = (
    *("cloudpickle", "gymnasium", "llvmlite", "numba", "numpy", "pydantic", "safetensors"),
    *("sb3-contrib", "scipy", "stable-baselines3", "torch"),
)
_PROBE = "from agents.cluster.requirements import probe; probe()"
_TRY_DEVICE = "import torch; torch.zeros(1, device={!r})"
_FAILED = "failed: "


class Requirements(NamedTuple):
    origin: Origin
    libraries: list[str]
    models: list[Path]
    code: dict[str, bytes | None]  # "module:attribute", or an agent's name and its pickle
    devices: frozenset[str] = frozenset()  # GPUs, which the submitting machine need not have


class Inventory(NamedTuple):
    """What one machine has: versions and hashes. None stands for what is not there."""

    versions: dict[str, str | None]
    own_source: str
    models: dict[Path, str | None]
    code: dict[str, str]


def requirements_of(sources: Iterable[tuple[str, str | bytes]]) -> Requirements:
    """Each source has a name, and is a description for `load` or a pickled agent."""
    libraries = [*_LIBRARIES, *["open-spiel"] * ("pyspiel" in sys.modules)]
    required = Requirements(Origin.here(), libraries, [], {})
    for name, source in sources:
        if isinstance(source, bytes):
            required.code[name] = source
            continue
        for spec in single_specs(source):
            if spec.kind == "code":
                required.code[spec.name] = None
            elif spec.kind == "model":
                path = Path(spec.name).absolute()
                required.models.append(path / MODEL_FILE if path.is_dir() else path)
    return required


def take_inventory(required: Requirements) -> Inventory:
    """What a job's process would find on this machine."""
    path = required.origin.search_path()
    versions = {}
    for name in required.libraries:
        installed = importlib.metadata.distributions(name=name, path=path)
        versions[name] = next((each.version.partition("+")[0] for each in installed), None)
    models = {file: _hash_of_file(file) for file in required.models}
    return Inventory(versions, _hash_of_source(path), models, _try_code(required))


def differences(here: Inventory, there: Inventory) -> list[str]:
    """Each completes a sentence that begins with a worker."""
    problems = [
        f"has {name} {theirs}, not {ours}" if theirs else f"lacks {name} {ours}"
        for name, ours in here.versions.items()
        if ours and (theirs := there.versions[name]) != ours
    ]
    if there.own_source != here.own_source:
        problems.append("has another version of Tablanette's code")
    for file, digest in there.models.items():
        if digest != here.models[file]:
            problems.append(f"has another {file}" if digest else f"cannot read {file}")
    for name, found in there.code.items():
        # Code that fails here too is left to fail in its own jobs, as it does without a cluster.
        if found != here.code[name] and not here.code[name].startswith(_FAILED):
            problems.append(
                f"cannot load {name} ({found.removeprefix(_FAILED)})"
                if found.startswith(_FAILED)
                else f"has another version of {name}"
            )
    return problems


def missing_devices(required: Requirements) -> list[str]:
    """As `differences`. Torch is asked in a child, so that no Dask worker holds on to a GPU."""
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    problems = []
    for device in sorted(required.devices):
        with start_python(_TRY_DEVICE.format(device), 1, required.origin, **quiet) as child:
            problems += [f"has no device {device}. Set device=auto"] * bool(child.wait())
    return problems


def _hash_of_file(file: Path) -> str | None:
    try:
        return hash_of_file(file)
    except OSError:
        return None


def _hash_of_source(path: list[str]) -> str:
    """A version number does not tell apart two checkouts."""
    hashes = []
    for package in ("tablanette_env", "agents"):
        spec = importlib.machinery.PathFinder.find_spec(package, path)
        folder = Path(str((spec and spec.origin) or sys.modules[package].__file__)).parent
        files = (file for file in folder.rglob("*") if file.suffix in (".py", ".safetensors"))
        hashes += sorted(str(_hash_of_file(file)) for file in files)
    return hashlib.sha256("".join(hashes).encode()).hexdigest()


def _try_code(required: Requirements) -> dict[str, str]:
    """In a child, since a Dask worker lives on and must not hold on to the user's modules."""
    if not required.code:
        return {}
    streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    child = start_python(_PROBE, 1, required.origin, **streams)
    output = child.communicate(pickle.dumps(required.code))[0]
    try:
        return json.loads(output.splitlines()[-1])
    except (IndexError, ValueError):
        return dict.fromkeys(required.code, f"{_FAILED}Python ended with status {child.returncode}")


def probe() -> None:
    """Load the code that comes on the standard input, and print each fingerprint's hash."""
    found = {}
    for name, pickled in pickle.load(sys.stdin.buffer).items():
        try:
            if pickled is None:
                import_attribute(name)
                found[name] = hash_of(of_code(name))
            else:
                found[name] = hash_of(code_in(of_object(name, pickle.loads(pickled))))
        except Exception as error:
            found[name] = f"{_FAILED}{type(error).__name__}: {error}"
    print(f"\n{json.dumps(found)}")
