"""Turns a study's design into checked configs. It starts nothing and writes nothing."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from tablanette_env import Rules
from tablanette_env.envs.self_play import PLACEHOLDERS
from tablanette_env.errors import TablanetteError, shown

from ..arena.objectives import MARGIN, UNITS
from ..cluster.requirements import Requirements, requirements_of
from ..io.files import hash_of
from ..io.fingerprint import Fingerprint
from ..io.own_code import names_code
from ..io.plain_yaml import read_yaml_file
from ..migrations.studies import convert_study
from ..players.fingerprints import MODEL
from ..players.loading import load
from ..players.specs import resolve_agent
from ..search.endgame import without_endgame
from ..training.algorithms import find_algorithm
from ..training.config.overrides import Overrides, flatten, read_overrides
from ..training.config.resolved_config import ResolvedConfig
from ..training.config.run_config import (
    LENGTH_KEYS,
    VALIDATION_KEYS,
    Length,
    RunConfig,
    check_config,
)
from ..training.resolve import ConfigLike, find_config, resolve_config
from ..training.run_fingerprint import COPIED, fingerprint_of_run
from .baselines import Baseline, read_baseline
from .design import (
    NO_EFFECT,
    STUDY_KEYS,
    Design,
    EvaluationConfig,
    Settings,
    base_beside,
    check_design,
    is_stored,
    require_plain_data,
)

_SEEDS = "A study has several seeds. Give them as seeds=[0, 1, 2]."


@dataclasses.dataclass(frozen=True)
class Variant:
    name: str
    config: RunConfig  # with the budget, and no seed yet
    key: str  # equal for variants that train alike, whatever they are called
    fingerprint: Fingerprint
    hashes: list[str]  # of the fingerprint, as the key has them

    def with_length(self, length: Length) -> "Variant":
        config = self.config.model_copy(update={f"total_{length.unit}": length.amount})
        return dataclasses.replace(self, config=config, key=_key_of(config, self.hashes))


@dataclasses.dataclass(frozen=True)
class Plan:
    name: str
    variants: list[Variant]  # the base first
    seeds: list[int]
    evaluation: EvaluationConfig
    baselines: list[Baseline]

    @property
    def objective(self) -> str:
        """By which the final agents are compared. It follows the base's, unless it is given."""
        if self.evaluation.objective != "auto":
            return self.evaluation.objective
        own = self.variants[0].config.objective
        return own if own in UNITS else MARGIN

    def changes(self, variant: Variant) -> Settings:
        """The settings in which it differs from the base."""
        base, own = (flatten(each.config.model_dump()) for each in (self.variants[0], variant))
        return {key: value for key, value in own.items() if value != base.get(key)}

    def as_design(self) -> dict[str, Any]:
        """A study's file that needs no other, and gives this plan again."""
        base, *others = self.variants
        baselines = {each.name: each.given for each in self.baselines}
        return Design(
            name=self.name,
            base=base.config.model_dump(exclude={"seed"}),
            base_name=base.name,
            variants={variant.name: self.changes(variant) for variant in others},
            baselines=baselines,
            seeds=self.seeds,
            evaluation=self.evaluation,
        ).model_dump(exclude={"settings", "grid", "budget", *["baselines"] * (not baselines)})


def is_study(name: str) -> bool:
    data = read_yaml_file(find_config(name))
    return isinstance(data, dict) and any(str(key).strip().lower() in STUDY_KEYS for key in data)


def make_plan(
    study: ConfigLike,
    overrides: Overrides | None,
    trust_code: bool,
    trains_here: bool = True,
) -> Plan:
    """As for one run, code that a file names needs `trust_code`."""
    path = None if isinstance(study, Mapping) else find_config(study)
    source = "The study" if path is None else str(path)
    was_stored = path is not None and is_stored(path)
    data = study if path is None else read_yaml_file(path)
    data = convert_study(data, is_stored=was_stored, source=source)
    data, given = _with_overrides(data, overrides)
    design = check_design(data, source)
    base = base_beside(path, design.base)

    used: set[str] = set()  # the keys that are set in some variant, and do something there
    unused: dict[str, str] = {}  # the first complaint about each key

    def variant(name: str, settings: Settings) -> Variant:
        try:
            if fixed := settings.keys() & {"game", "players", *LENGTH_KEYS}:
                raise TablanetteError(f"{min(fixed)} must be the same for all variants. Drop it.")
            stored = flatten(design.settings or {}) | settings
            if "seed" in stored:
                raise TablanetteError(_SEEDS)
            typed = {key: value for key, value in given.items() if key not in settings}
            if design.budget is not None:
                typed = {key: value for key, value in typed.items() if key not in LENGTH_KEYS}
                typed[f"total_{design.budget.length.unit}"] = design.budget.length.amount
            resolved = resolve_config(base, typed, trust_code, stored=stored, is_own=path is None)
            require_plain_data(resolved)
            if not resolved.names_code:  # the user's code may fail its own runs, and no others
                find_algorithm(resolved.config.method).check(resolved, is_new=True)
                resolved.validation_opponents()
                if trains_here:
                    resolved.check_device()
        except TablanetteError as error:
            raise TablanetteError(f"{source}, variant {shown(name)}: {error}") from None
        used.update(_chosen(resolved.config).keys() - resolved.unused.keys())
        for key, complaint in resolved.unused.items():
            place = f", variant {shown(name)}" if key in settings else ""
            unused.setdefault(key, f"{source}{place}: {complaint}")
        fingerprint = fingerprint_of_run(resolved)
        hashes = _hashes(resolved, fingerprint)
        key = _key_of(resolved.config, hashes)
        return Variant(name, resolved.config, key, fingerprint, hashes)

    variants = [variant(design.base_name or "base", {})]
    variants += [variant(*each) for each in design.listed_variants()]
    for cell in (variant(*each) for each in design.grid_variants()):
        if cell.key != variants[0].key:
            variants.append(cell)
        elif design.base_name is None:
            variants[0] = cell
    for key, complaint in unused.items():
        if key not in used and not was_stored:
            raise TablanetteError(complaint)
    _require_distinct(variants, source)
    trusted = trust_code or path is None or "evaluation.opponents" in read_overrides(overrides)
    opponents = [
        resolve_agent("evaluation.opponents", o, trusted) for o in design.evaluation.opponents
    ]
    settled = {"opponents": list(dict.fromkeys(opponents))}
    evaluation = design.evaluation.model_copy(update=settled)
    name = design.name or ("study" if path is None else path.stem)
    rules = variants[0].config.full_rules
    baselines = [
        read_baseline(name, given, rules, path, trust_code)
        for name, given in (design.baselines or {}).items()
    ]
    if shared := {each.name for each in baselines} & {each.name for each in variants}:
        raise TablanetteError(f"{source}: a variant and a baseline are both {shown(min(shared))}.")
    return Plan(name, variants, design.seeds, evaluation, baselines)


def study_requirements(plan: Plan) -> Requirements:
    """What the workers of a cluster must have."""
    names = list(plan.evaluation.opponents)
    for config in (variant.config for variant in plan.variants):
        names += config.names_at(*config.agent_keys, *config.copied_keys, *VALIDATION_KEYS, "init")
        names += filter(names_code, config.names_at("method", "log_formats", *config.code_keys))
    sources = [(name, name) for name in dict.fromkeys(names) if name not in PLACEHOLDERS]
    devices = frozenset(variant.config.device for variant in plan.variants) - {"cpu", "auto"}
    return requirements_of(sources)._replace(devices=devices)


def _with_overrides(data: Any, overrides: Overrides | None) -> tuple[Any, Settings]:
    """The study with its own keys overridden, and the overrides that are settings for every run."""
    if not isinstance(data, Mapping):
        return data, {}
    data = {key.strip().lower() if isinstance(key, str) else key: v for key, v in data.items()}
    settings = {}
    for key, value in read_overrides(overrides).items():
        section, dot, name = key.partition(".")
        if key == "seed":
            raise TablanetteError(_SEEDS)
        if key in LENGTH_KEYS:
            data["budget"] = {key.removeprefix("total_"): value}
        elif section not in Design.model_fields:
            settings[key] = value
        elif not dot:
            data[key] = value
        elif section == "settings":
            settings[name] = value
        else:
            held = data.get(section) if section != "budget" else None
            if section == "base" or not isinstance(held, Mapping | None):
                raise TablanetteError(
                    f"Cannot set {shown(key)}. Give {section} as a whole, or a config's key as it "
                    "is, such as ppo.envs=64."
                )
            names = {str(each).lower(): each for each in held or ()}  # overrides are in lower case
            data[section] = dict(held or {}) | {names.get(name, name): value}
    return data, settings


def _key_of(config: RunConfig, hashes: list[str]) -> str:
    return key_of_settings(_chosen(config), hashes)


def key_of_settings(chosen: Settings, hashes: list[str]) -> str:
    return hash_of([chosen, hashes])[:10]


def chosen_in(kinds: Mapping[str, type[RunConfig]], config: Mapping[str, Any]) -> Settings:
    """The settings that its key has. `kinds` are the configs' classes, by method."""
    return _chosen(check_config(kinds[config["method"]], config, "A run's config"))


def _chosen(config: RunConfig) -> Settings:
    """Settings at their defaults are left out, so that a release with a new one finds old runs."""
    settings = config.model_dump(exclude=NO_EFFECT, exclude_defaults=True)
    if config.length.unit != "steps":
        settings.pop("total_steps", None)
    return {key: value for key, value in flatten(settings).items() if value != {}}


def _hashes(resolved: ResolvedConfig, fingerprint: Fingerprint) -> list[str]:
    """Stored folders are named by these. The weights come first, and a champion has one table's."""
    parts = {part.removesuffix(COPIED): digest for part, digest in fingerprint.items()}
    hashes = [parts[MODEL + path] for path in resolved.model_paths]
    for name in sorted({name.removesuffix("-net") for name in resolved.champions}):
        hashes.append(_weights_of_champion(name, resolved.config.full_rules))
    named = {MODEL + name for name in (*resolved.model_paths, *resolved.champions)}
    return hashes + [digest for part, digest in parts.items() if part not in named]


def _weights_of_champion(name: str, rules: Rules) -> str:
    champion: Any = without_endgame(load(name))
    return champion.model_for(rules).sha256


def _require_distinct(variants: list[Variant], source: str) -> None:
    for number, variant in enumerate(variants):
        for earlier in variants[:number]:
            if earlier.name == variant.name:
                raise TablanetteError(f"{source}: two variants are called {shown(variant.name)}.")
            if earlier.key == variant.key:
                raise TablanetteError(
                    f"{source}: the variants {shown(earlier.name)} and {shown(variant.name)} train "
                    "alike. Drop one. The base always runs, and base_name gives it a name."
                )
