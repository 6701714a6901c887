"""The run that trains a best response to a frozen agent: its settings, and its folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.game.descriptions import describe
from tablanette_env.game.rules import as_stored

from ...arena.entrants import key_of, name_entrants
from ...arena.objectives import MARGIN, MATCH_WINS
from ...exact.size import is_solvable
from ...io.files import hash_of, slug
from ...io.fingerprint import Fingerprint, changed_since, changes
from ...io.folders import new_folder
from ...players.loading import AgentLike, load
from ...players.specs import mix_as_text
from ..algorithms import find_algorithm, require_response
from ..config.overrides import Overrides, read_overrides
from ..config.resolved_config import ResolvedConfig
from ..resolve import ConfigLike, resolve_config
from ..run_fingerprint import COPIED, fingerprint_of_run
from ..runs.run_folder import RunFolder
from ..train import train


class Target(NamedTuple):
    spec: AgentLike  # as a config takes it
    agent: Agent
    name: str


def load_target(spec: Any, trust_code: bool) -> Target:
    spec = mix_as_text(spec)
    agent = load(spec, seed=0, trust_code=trust_code)
    spec = agent if isinstance(spec, list | tuple | Mapping) else spec
    (name,) = name_entrants([spec], [agent])
    return Target(spec, agent, name)


def response_settings(
    target: Target,
    config: ConfigLike,
    overrides: Overrides | None,
    rules: Rules,
    seed: int,
    objective: str,
    trust_code: bool,
) -> dict[str, Any]:
    """The user's, with the table and the opponent."""
    settings = read_overrides(overrides)
    fixed: dict[str, Any] = {"game": rules.game, "players": rules.players, "seed": seed}
    for key, value in as_stored(rules).items():
        if key in describe(rules).house_rules:
            fixed[f"rules.{key}"] = value
    if objective != MARGIN:
        fixed["env.reward"] = "win"
        fixed["env.episode"] = "match" if objective == MATCH_WINS else "deal"
    elif is_solvable(rules) or "env.reward" in settings:  # it would be judged by something else
        fixed["validation.objective"] = MARGIN
    method = resolve_config(config, settings | fixed, trust_code).config.method
    require_response(method)
    algorithm = find_algorithm(method)
    for key in (*algorithm.Config.agent_keys[:1], "validation.opponent"):
        fixed[key] = target.spec
    if taken := settings.keys() & fixed.keys():
        raise TablanetteError(
            f"{min(taken)} follows from the agent, --game, --players, --rule, --seed and "
            "--objective. Drop it."
        )
    return algorithm.best_response_settings(target.spec, target.agent, rules) | settings | fixed


def train_response(
    target: Target,
    config: ConfigLike,
    settings: dict[str, Any],
    resolved: ResolvedConfig,
    folder: RunFolder | None,
    progress: bool,
) -> RunFolder:
    """Start the run, or go on with it."""
    options: dict[str, Any] = {"trust_code": resolved.trust_code, "progress": progress}
    fingerprint = fingerprint_of_run(resolved)
    stem = f"exploit-{slug(target.name)}"
    if folder is None and (key := key_of(target.name, target.spec, target.agent)) is not None:
        folder = RunFolder(Path("runs", f"{stem}-{_hash_of_run(key, resolved, fingerprint)}"))
    if folder is None:  # code with no version may have changed in ways that no fingerprint shows
        with new_folder(stem) as path:
            train(config, settings, out=path, **options)
        return RunFolder(path)
    if not folder.config.exists():
        train(config, settings, out=folder.path, **options)
        return folder
    if saved := folder.read_checkpoint():
        copied = {
            part: each for part, each in saved[0].fingerprint.items() if part.endswith(COPIED)
        }
        if changed := changes(copied, fingerprint):
            raise changed_since(f"the run in {folder.path}", changed, "choose another --out")
    everything = read_overrides(resolved.config.model_dump()) | settings
    everything["init"] = resolved.config.init  # as the run spells it
    train(None, everything, resume=folder.path, **options)
    return folder


def _hash_of_run(key: str, resolved: ResolvedConfig, fingerprint: Fingerprint) -> str:
    """The same again for the same target, settings and fingerprint."""
    settings = resolved.config.model_dump(exclude_defaults=True)
    others = [digest for digest in fingerprint.values() if digest not in key]
    return hash_of([key, settings, *others])[:6]
