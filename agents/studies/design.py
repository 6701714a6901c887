"""The schema of a study's file, and the expansion of its variants and grid."""

import itertools
import json
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BeforeValidator, Field

from tablanette_env.errors import TablanetteError, shown, unknown

from ..io.numbers import read_count, without_numpy
from ..io.own_code import names_code
from ..io.schema import AnyCase, Keys, Section, Whole, require_version
from ..training.algorithms import BUILT_IN_ALGORITHMS
from ..training.config.overrides import flatten
from ..training.config.resolved_config import ResolvedConfig
from ..training.config.run_config import UNITS, AgentName, Length

STUDY_VERSION = 1
MAX_VARIANTS = 64
MAX_SEEDS = 100
MAX_RUNS = 1000
STUDY_KEYS = ("base", "variants", "grid")  # any of these keys makes a file a study
# On what a variant is
NO_EFFECT = {"seed", "threads", "checkpoint_seconds", "device", "keep", "log_formats"}
HEADING = b"# Written by the study in this folder, with every setting spelled out."

Settings = dict[str, Any]


class KnownKeys(Section):
    """Keys may be in any letter case, and an unknown one gets a suggestion."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        known = {str(key).strip().lower(): without_numpy(value) for key, value in data.items()}
        if len(known) < len(data):
            raise ValueError("A key is repeated in another letter case. Keep one.")
        for key in known.keys() - cls.model_fields.keys():
            hint = " A run's settings go under settings." * ("settings" in cls.model_fields)
            raise ValueError(unknown("key", key, cls.model_fields) + hint)
        return known


def path_as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def as_list(value: object) -> object:
    return [value] if isinstance(value, str | Mapping) else value


def _seed_list(value: Any) -> object:
    value = read_count(value)
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        value = range(max(0, min(int(value), MAX_SEEDS + 1)))
    if not isinstance(value, list | tuple | range) or not 1 <= len(value) <= MAX_SEEDS:
        raise ValueError(f"Give a number of seeds, or a list of them, from 1 to {MAX_SEEDS}.")
    return list(value)


class Budget(KnownKeys):
    """What every run gets the same amount of."""

    steps: int | None = Field(None, ge=1, le=10**15)
    moves: int | None = Field(None, ge=1, le=10**15)
    deals: int | None = Field(None, ge=1, le=10**15)

    @pydantic.model_validator(mode="after")
    def _only_one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(f"Give one of {', '.join(UNITS)}, as in budget: {{moves: 1e6}}.")
        return self

    @property
    def length(self) -> Length:
        return Length(*next(iter(self.model_dump(exclude_none=True).items())))


class EvaluationConfig(KnownKeys):
    opponents: Annotated[list[AgentName], BeforeValidator(as_list)] = Field(
        ["counter"], min_length=1, max_length=16
    )
    deals: int = Field(2000, ge=1, le=1_000_000)
    cross_deals: int = Field(1000, ge=0, le=1_000_000)  # 0 leaves the cross-play out
    seed: int = Field(0, ge=0)  # picks the test decks
    objective: Annotated[Literal["auto", "margin", "deal_wins", "match_wins"], AnyCase] = "auto"


class Design(KnownKeys):
    version: int = Field(STUDY_VERSION, ge=1, le=STUDY_VERSION)
    name: str | None = None  # the report's title; None: the file's name
    base: Annotated[str | Settings, BeforeValidator(path_as_text)]  # a config, or a name or file
    base_name: str | None = None
    settings: Settings | None = None  # laid over the base, for every run
    variants: dict[Any, Settings | None] | list[Settings] | None = None
    grid: dict[str, Annotated[list[Any], BeforeValidator(without_numpy)]] | None = None
    # By name: a `config` with a length of its own, and settings. For a game that can be solved
    baselines: Annotated[dict[str, Settings], Field(max_length=MAX_VARIANTS)] | None = None
    seeds: Annotated[list[Annotated[Whole, Field(ge=0)]], BeforeValidator(_seed_list)] = [0, 1, 2]
    budget: Budget | None = None  # None: the base's own length
    evaluation: EvaluationConfig = EvaluationConfig()

    @pydantic.model_validator(mode="after")
    def _within_limits(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds has one twice, which would count one run twice. Keep one.")
        cells = math.prod(map(len, self.grid.values())) if self.grid else 0
        if self.grid and not cells:
            raise ValueError("The grid has a key with no values. Give it some, or drop it.")
        variants = cells + len(self.variants or ())
        if variants > MAX_VARIANTS or variants * len(self.seeds) > MAX_RUNS:
            raise ValueError(
                f"{variants:,} variants with {len(self.seeds)} seeds are past the limits of "
                f"{MAX_VARIANTS} variants and {MAX_RUNS:,} runs. Split the study."
            )
        return self

    def listed_variants(self) -> list[tuple[str, Settings]]:
        """Each one's name, and its settings by dotted key."""
        if isinstance(self.variants, dict):
            return [(str(name), flatten(each or {})) for name, each in self.variants.items()]
        listed = [flatten(each) for each in self.variants or ()]
        return [(str(each.pop("name", None) or format_settings(each)), each) for each in listed]

    def grid_variants(self) -> list[tuple[str, Settings]]:
        grid = self.grid or {}
        rows = itertools.product(*grid.values()) if grid else ()
        cells = [flatten(dict(zip(grid, row, strict=True))) for row in rows]
        return [(format_settings(cell), cell) for cell in cells]


def _plain(value: Any) -> Any:
    return str(value) if (plain := without_numpy(value)) is value else plain


def format_settings(settings: Settings) -> str:
    """As on a command line."""
    values = (v if isinstance(v, str) else json.dumps(v, default=_plain) for v in settings.values())
    return ", ".join(f"{key}={value}" for key, value in zip(settings, values, strict=True))


def is_stored(design: Path) -> bool:
    """Whether a study wrote this file."""
    return design.is_file() and design.read_bytes().startswith(HEADING)


def base_beside(file: Path | None, base: str | Settings) -> str | Settings:
    """A config that a file names is looked for beside that file first."""
    if file is not None and isinstance(base, str) and os.path.isfile(file.parent / base):  # noqa: PTH113
        return str(file.parent / base)
    return base


def require_plain_data(resolved: ResolvedConfig) -> None:
    method = resolved.config.method
    registered = [] if method in BUILT_IN_ALGORITHMS or names_code(method) else [f"method {method}"]
    for name in (*resolved.objects, *registered):
        raise TablanetteError(
            f"{name} cannot be sent to another process. Name it as module:attribute."
        )


def check_design(data: object, source: str) -> Design:
    require_version(data, "study", STUDY_VERSION, source)
    return checked(Design, data, source)


def checked(kind: type[Keys], data: object, source: str) -> Keys:
    try:
        return kind.model_validate(data)
    except pydantic.ValidationError as error:
        raise TablanetteError(f"{source}: {_explain(error.errors()[0])}") from None


_SHAPES = {
    "": "A study is keys and values, such as `base: quick`",
    "base": "base must name a config, such as quick, or hold one",
    "response": "response must name a config, such as exploit, or hold one",
    "settings": "settings must be keys and values",
    "variants": "variants must be names with their settings, as in `wide: {network.width: 256}`",
    "baselines": "baselines must be names with their configs, as in `CFR: {config: cfr}`",
    "grid": "grid must be keys with lists of values, as in `network.width: [64, 128]`",
}


def _explain(problem: Any) -> str:
    place = [str(part) for part in problem["loc"]]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "value_error" and not message.startswith("Input"):
        return f"{'.'.join(place)}: {message}" if place else message
    if shape := _SHAPES.get(place[0] if place else ""):
        return f"{shape}."
    if problem["type"] == "model_type":
        message = "Input should be a section of keys and values"
    return f"{'.'.join(place)}: {message}, not {shown(problem['input'])}."
