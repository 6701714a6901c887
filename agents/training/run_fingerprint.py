"""The fingerprint of a run, and the check that a run goes on with what it began with."""

import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tablanette_env.envs.self_play import PLACEHOLDERS

from ..io.fingerprint import (
    ALL_THE_SAME,
    STATE,
    Fingerprint,
    changed_since,
    changes,
    code_in,
    comes_with_code,
    hash_of_file,
    is_named_by_code,
    of_code,
    of_object,
    of_options,
    unknown_code,
)
from ..io.own_code import names_code
from ..players.fingerprints import named_players, of_agent, of_description
from .algorithms import BUILT_IN_ALGORITHMS, find_algorithm
from .config.algorithm_config import AlgorithmConfig
from .config.resolved_config import ResolvedConfig
from .config.run_config import VALIDATION_KEYS
from .runs.run_folder import CheckpointHeader

COPIED = ", which it started from"  # ends the name of a part that only a run's start reads
# By their state when a run began, and their id. Play changes an object, and it is still the same.
_PASSED: "weakref.WeakValueDictionary[tuple[str, int], Any]" = weakref.WeakValueDictionary()


def fingerprint_of_run(run: ResolvedConfig) -> Fingerprint:
    """Take it before any play."""
    config = run.config
    found = _of_agents(run, *config.agent_keys, *VALIDATION_KEYS)
    if run.resumed is None:
        copied = _of_agents(run, *config.copied_keys, "init")
        found |= {part + COPIED: each for part, each in copied.items() if part not in found}
    for name in config.names_at("method", *config.code_keys):
        if name in run.objects:
            found |= of_object(name, run.objects[name])
        elif names_code(name):
            found |= of_code(name)
    if _is_registered(config.method):
        found |= of_object(config.method, find_algorithm(config.method))
    found |= of_options(_options_of_own_code(run))
    for file in filter(lambda each: each.is_file(), config.data_files):
        found[f"the data in {file}"] = hash_of_file(file)

    for part, passed in _objects(run):
        with suppress(KeyError, TypeError):  # it has no state of its own, or has __slots__
            _PASSED[found[part], id(passed)] = passed
    return found


def fingerprint_on_resume(
    run: ResolvedConfig, saved: CheckpointHeader, allow_changed_code: bool
) -> Fingerprint:
    """It raises if the run would go on with something else than it has had so far."""
    before = saved.fingerprint
    now = fingerprint_of_run(run)
    now |= {part: each for part, each in before.items() if part.endswith(COPIED)}
    for part, passed in _objects(run):
        if (before.get(part), id(passed)) in _PASSED:
            now[part] = before[part]
    changed = changes(before, now)
    if data := [part for part in changed if not comes_with_code(part)]:
        raise changed_since("this run", data, "start a new run")
    if changed and not allow_changed_code:
        raise changed_since("this run", changed, f"start a new run. {ALL_THE_SAME}")
    is_unknown = not saved.has_whole_fingerprint and bool(code_in(now))
    if is_unknown and not allow_changed_code:
        raise unknown_code("This run", now, "start a new run")
    if changed or is_unknown:
        return now
    # A file that has appeared since is one that the run or the user's code writes.
    return {
        part: each for part, each in now.items() if part in before or not is_named_by_code(part)
    }


def _of_agents(run: ResolvedConfig, *keys: str) -> Fingerprint:
    found: Fingerprint = {}
    for name in run.config.names_at(*keys):
        if name in run.objects:
            found |= of_agent(name, run.agent(name))
        elif name not in PLACEHOLDERS:
            found |= of_description(name)
    return found


def _is_registered(method: str) -> bool:
    return method not in BUILT_IN_ALGORITHMS and not names_code(method)


def _options_of_own_code(run: ResolvedConfig) -> list[Any]:
    config = run.config
    options = [config.network.options] if isinstance(config, AlgorithmConfig) else []
    if config.method not in BUILT_IN_ALGORITHMS:
        options.append(config.model_dump(exclude=set(AlgorithmConfig.model_fields)))
    return options


def _objects(run: ResolvedConfig) -> Iterator[tuple[str, Any]]:
    """Each that was passed in, after the name of the part for its state."""
    for name, passed in run.objects.items():
        for label, each in named_players(name, passed).items():
            yield STATE + label, each
    if _is_registered(method := run.config.method):
        yield STATE + method, find_algorithm(method)
