"""A PSRO run's folder. Each round rests on those before it, so only their number may change."""

import json
from pathlib import Path

import pydantic
import yaml

from tablanette_env import TablanetteError

from ..io.files import check_stamp, stamp, write_atomically
from ..io.fingerprint import (
    ALL_THE_SAME,
    Fingerprint,
    changed_since,
    changes,
    code_in,
    comes_with_code,
    unknown_code,
    without_rewritten_files,
)
from ..io.folders import is_occupied
from ..io.plain_yaml import read_yaml_file
from ..migrations.studies import convert_psro, fingerprint_of_psro
from ..training.config.overrides import flatten
from .design import NO_EFFECT
from .psro_design import HEADING, PROBE_KEYS, PSRODesign, PSROPlan, is_stored_psro

DESIGN_FILE = "psro.yaml"
_FINGERPRINT_FILE = "fingerprint.json"


def holds_psro(folder: Path) -> bool:
    return is_stored_psro(folder / DESIGN_FILE)


def write_plan(folder: Path, plan: PSROPlan) -> None:
    text = yaml.safe_dump(plan.design.model_dump(), sort_keys=False, allow_unicode=True)
    write_atomically(folder / DESIGN_FILE, HEADING + b"\n" + text.encode())
    stored = stamp("fingerprint", 1) | {"parts": plan.fingerprint}
    write_atomically(folder / _FINGERPRINT_FILE, json.dumps(stored, indent=2).encode())


def require_free(folder: Path, design: PSRODesign) -> None:
    """It may be new, empty, or a run's with the same settings."""
    if not holds_psro(folder):
        if is_occupied(folder):
            raise TablanetteError(
                f"{folder} is neither empty nor a PSRO run. Choose another --out."
            )
        return
    before = _settings(read_stored_design(folder))
    now = _settings(design.model_dump())
    free = {"rounds", *PROBE_KEYS, *NO_EFFECT} - {"seed"}
    for key in sorted(before.keys() & now.keys()):
        if before[key] != now[key] and key.partition(".")[0] not in free:
            raise TablanetteError(
                f"The PSRO run in {folder} has {key}={before[key]}, and cannot go on with "
                f"{now[key]}. Only rounds and the probe may change; for anything else, choose "
                "another --out."
            )


def read_stored_design(folder: Path) -> dict:
    """A part of the file would pass for a design whose other settings are the defaults."""
    file = folder / DESIGN_FILE
    stored = read_yaml_file(file)
    required = PSRODesign.model_fields.keys() - PROBE_KEYS
    is_whole = isinstance(stored, dict) and stored.keys() >= required
    if not is_whole or not isinstance(stored["response"], dict) or stored["seed"] is None:
        raise _damaged(file)
    return convert_psro(stored)


def require_current(folder: Path, now: Fingerprint, allow_changed_code: bool = False) -> None:
    work = f"the PSRO run in {folder}"
    changed = changes(_stored_fingerprint(folder), now)
    if data := [part for part in changed if not comes_with_code(part)]:
        raise changed_since(work, data, "choose another --out")
    if allow_changed_code:
        return
    if changed:
        raise changed_since(work, changed, f"choose another --out. {ALL_THE_SAME}")
    has_no_record = (folder / "round-1").exists() and not (folder / _FINGERPRINT_FILE).exists()
    if has_no_record and code_in(now):
        raise unknown_code(f"The PSRO run in {folder}", now, "choose another --out")


def forget_rewritten_files(folder: Path, plan: PSROPlan) -> None:
    """Those that the population's own play has changed."""
    write_plan(folder, plan._replace(fingerprint=without_rewritten_files(plan.fingerprint)))


def _settings(design: dict) -> dict:
    return design | {"response": None} | flatten(design["response"])


def _stored_fingerprint(folder: Path) -> Fingerprint:
    if not (file := folder / _FINGERPRINT_FILE).exists():
        return fingerprint_of_psro(folder)
    try:
        stored = json.loads(file.read_bytes())
        check_stamp(stored, "fingerprint", 1, file)
        return pydantic.TypeAdapter(Fingerprint).validate_python(stored.get("parts"))
    except TablanetteError:
        raise
    except (ValueError, RecursionError):
        raise _damaged(file) from None


def _damaged(file: Path) -> TablanetteError:
    return TablanetteError(
        f"{file} is cut off or damaged, so this run cannot go on. Its rounds are intact. Put the "
        "file back, or choose another --out."
    )
