"""The settings that every run has, whatever its algorithm, and the checks of a whole config."""

import contextlib
import operator
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import pydantic
from pydantic import BeforeValidator, Field

from tablanette_env import Rules, TablanetteError
from tablanette_env.envs.self_play import POOL, SELF
from tablanette_env.errors import shown, unknown
from tablanette_env.game.cards import in_order, read_cards
from tablanette_env.game.rules import read_game
from tablanette_env.game.short_games import SHORT_RULES
from tablanette_env.jit.threads import MAX_THREADS, Threads

from ...exact.size import is_solvable, require_solvable
from ...io.own_code import names_code
from ...io.schema import AnyCase, Real, Section, as_count, in_lower_case, require_version
from ...players.specs import mix_as_text

CONFIG_VERSION = 2
UNITS = ("steps", "moves", "deals")  # of a run's length
LENGTH_KEYS = tuple(f"total_{unit}" for unit in UNITS)
VALIDATION_KEYS = ("validation.opponent", "validation.others")  # that name agents

AgentName = Annotated[str, BeforeValidator(mix_as_text)]  # as `agents.load` takes it
Objective = Literal["auto", "margin", "deal_wins", "match_wins", "exploitability"]
SB3_FORMATS = ("stdout", "log", "csv", "json", "tensorboard")


def read_method(value: object) -> object:
    return value.strip() if isinstance(value, str) and ":" in value else in_lower_case(value)


def _threads(value: object) -> object:
    if in_lower_case(value) == "auto":
        return "auto"
    number = as_count(value)
    if not isinstance(number, int | float) or number % 1 or not 1 <= number <= MAX_THREADS:
        raise ValueError(f"Input should be auto, or a whole number from 1 to {MAX_THREADS:,}")
    return int(number)


def _device(value: object) -> object:
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", str(in_lower_case(value))):
        raise ValueError("Input should be auto, cpu, cuda or cuda:N")
    return in_lower_case(value)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | Mapping) else [] if value is None else value


def _log_format(value: object) -> object:
    name = read_method(value)
    if name not in SB3_FORMATS and not (isinstance(name, str) and names_code(name)):
        raise ValueError(f"Input should be one of {', '.join(SB3_FORMATS)}, or module:Class")
    return name


def _one_opponent(value: object) -> object:
    if isinstance(value, list):
        raise ValueError(
            "it is one agent, who chooses the best model. List more as validation.others."
        )
    return mix_as_text(value)


def _pack(value: Any) -> str | None:
    """In one spelling, as a run is known by its settings."""
    return None if value is None else " ".join(in_order(read_cards(value, "the pack")))


LogFormat = Annotated[str, BeforeValidator(_log_format)]


class HouseRules(Section):
    """None keeps the game's default."""

    last_tabla: str | None = None
    must_capture: bool | None = None
    two_of_clubs: int | None = None
    leftovers: str | None = None
    target: Annotated[float, BeforeValidator(as_count)] | None = None
    show_bottom: bool | None = None
    batch: int | None = None
    pack: Annotated[str | None, BeforeValidator(_pack)] = None
    opening: int | None = None
    batches: int | None = None


class ValidationConfig(Section):
    every: int = Field(250_000, ge=1)  # steps
    deals: int = Field(1000, ge=2, le=1_000_000)
    opponent: Annotated[str, BeforeValidator(_one_opponent)] = (
        "counter"  # it chooses the best model
    )
    others: Annotated[list[AgentName], BeforeValidator(_listed), Field(max_length=16)] = []
    # What chooses the best model. "auto" is wins for a run that trains to win, and otherwise
    # exploitability in a game that can be solved
    objective: Annotated[Objective, AnyCase] = "auto"

    @property
    def opponents(self) -> list[str]:
        return [self.opponent, *self.others]


class KeepConfig(Section):
    """Earlier models that stay in the run's folder. With neither key, none does."""

    every: int | None = Field(None, ge=1)  # steps; None: as `validation.every`
    last: int | None = Field(None, ge=1)  # None: all


class Length(NamedTuple):
    unit: str  # one of UNITS
    amount: int


class Unused(NamedTuple):
    """Why a setting does nothing in a run."""

    reason: str
    causes: tuple[str, ...]  # the keys that make it so
    is_size: bool = False  # of a part that the run does not have


def undealt_cards(what: str) -> Unused:
    """For a setting that counts on a last batch in which nothing is hidden."""
    causes = "game", *(f"rules.{name}" for name in SHORT_RULES)
    return Unused(f"{what} a last batch with no secrets, but some cards are never dealt", causes)


class RunConfig(Section):
    """Each algorithm has a subclass with its own keys, and `method` says which."""

    # The dotted keys that name agents to train with, the opponent first, and those that name code
    agent_keys: ClassVar[tuple[str, ...]] = ()
    code_keys: ClassVar[tuple[str, ...]] = ()
    # Those that name an agent whose weights are copied when the run begins
    copied_keys: ClassVar[tuple[str, ...]] = ()

    version: int = Field(CONFIG_VERSION, ge=1, le=CONFIG_VERSION)
    method: Annotated[str, BeforeValidator(read_method)] = "ppo"
    game: Annotated[str, BeforeValidator(read_game)] = "tablic"
    players: int = Field(2, ge=2, le=4)
    rules: HouseRules = HouseRules()
    total_steps: int = Field(1_000_000, ge=1, le=10**15)
    total_moves: int | None = Field(None, ge=1, le=10**15)  # in place of `total_steps`
    total_deals: int | None = Field(None, ge=1, le=10**15)  # likewise
    init: str | None = None  # a model to start from
    sample: bool = False  # the model draws its moves, in validation and by default in play
    average: Real = Field(0.0, ge=0, le=1)  # the latest share of the run whose mean is the model
    seed: int = Field(0, ge=0)
    threads: Annotated[int | Literal["auto"], BeforeValidator(_threads)] = 1
    device: Annotated[str, BeforeValidator(_device)] = "cpu"
    checkpoint_seconds: Real = Field(20.0, gt=0)
    validation: ValidationConfig = ValidationConfig()
    keep: KeepConfig = KeepConfig()
    # SB3's, or a writer of the user's, beside our own
    log_formats: Annotated[list[LogFormat], BeforeValidator(_listed)] = []

    @pydantic.model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.total_moves and self.total_deals:
            raise ValueError("total_moves and total_deals are both set. Keep one.")
        return self

    @pydantic.model_validator(mode="before")
    @classmethod
    def _with_the_games_players(cls, data: Any) -> Any:
        with contextlib.suppress(TablanetteError):  # a wrong game has its own message
            return {"players": Rules.preset(data.get("game", "tablic")).players} | data
        return data

    @pydantic.model_validator(mode="before")
    @classmethod
    def _without_other_methods(cls, data: Any) -> Any:
        """Another algorithm's section is let through where it is as by default."""
        others = {k: v for k, v in sections().items() if k in data and k not in cls.model_fields}
        for key, section in others.items():
            with contextlib.suppress(pydantic.ValidationError):
                if section.model_validate(data[key]) == section():
                    continue
            own = [name for name in cls.model_fields if name not in RunConfig.model_fields]
            method = data.get("method", "ppo")
            hint = " and ".join(own[-2:])
            raise ValueError(f"method {method} does not read {key}. Drop it, or see {hint}.")
        return {key: value for key, value in data.items() if key not in others}

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        _SECTIONS.update(_sections_of(cls) | _SECTIONS)

    def names_at(self, *keys: str) -> list[str]:
        """The agents or the code that these dotted keys name."""
        return names_in([operator.attrgetter(key)(self) for key in keys])

    @property
    def opponents(self) -> list[str]:
        return self.names_at(*self.agent_keys[:1])

    @property
    def data_files(self) -> list[Path]:
        """Those that it learns from."""
        return []

    def unused_settings(self) -> dict[str, Unused]:
        """By dotted key, whatever their values."""
        return {}

    @property
    def length(self) -> Length:
        if self.total_moves:
            return Length("moves", self.total_moves)
        if self.total_deals:
            return Length("deals", self.total_deals)
        return Length("steps", self.total_steps)

    @property
    def objective(self) -> str:
        if self.validation.objective != "auto":
            return self.validation.objective
        return "exploitability" if is_solvable(self.full_rules) else "margin"

    @property
    def thread_count(self) -> int:
        return Threads(None if self.threads == "auto" else self.threads).count

    @property
    def is_self_play(self) -> bool:
        return not {SELF, POOL}.isdisjoint(self.names_at(*self.agent_keys))

    @property
    def full_rules(self) -> Rules:
        return Rules.preset(self.game, self.players, **self.rules.model_dump(exclude_none=True))


Config = TypeVar("Config", bound=RunConfig)
_SECTIONS: dict[str, type[Section]] = {}


def check_config(kind: type[Config], data: Mapping[str, Any], source: str) -> Config:
    """A checked config, or an error that names the key."""
    require_version(data, "config", CONFIG_VERSION, source)
    try:
        config = kind.model_validate(data)
    except pydantic.ValidationError as error:
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = problem["loc"][-1] if problem["loc"][:-1] == ("rules",) else None
        if problem["type"] == "extra_forbidden" and key and key not in kind.model_fields:
            _require_rules(source, data.get("game", "tablic"), None, {key: None})
        raise TablanetteError(f"{source}: {_explain(problem, kind)}") from None
    _require_rules(source, config.game, config.players, config.rules.model_dump(exclude_none=True))
    if config.validation.objective == "exploitability":
        require_solvable(config.full_rules)
    return config


def _require_rules(source: str, game: str, players: int | None, rules: dict[Any, Any]) -> None:
    try:
        Rules.preset(game, players, **rules)
    except TablanetteError as error:
        raise TablanetteError(f"{source}: rules: {error}") from None


def names_in(option: Any) -> list[str]:
    """The agents in an `opponent` option."""
    if isinstance(option, list):
        return [name for seat in option for name in names_in(seat)]
    return [option] if isinstance(option, str) else list(option or ())


def sections() -> dict[str, type[Section]]:
    """Of all the algorithms that have been imported."""
    return _SECTIONS


def _sections_of(kind: type[RunConfig]) -> dict[str, type[Section]]:
    kinds = {name: field.annotation for name, field in kind.model_fields.items()}
    return {n: k for n, k in kinds.items() if isinstance(k, type) and issubclass(k, Section)}


def _unknown_key(key: str, kind: type[RunConfig], section: type[Section]) -> str:
    if key in kind.model_fields:
        return f"The key {shown(key)} belongs at the top level."
    dotted = [f"{n}.{field}" for n, own in _sections_of(kind).items() for field in own.model_fields]
    if "." in key and key.partition(".")[0] in ("opponent", "partner"):
        return "Write a mix as one value, as in opponent={greedy: 1, counter: 3}."
    if key.startswith("options."):
        return "Write the options as one value, as in network.options={width: 32}."
    if elsewhere := next((path for path in dotted if path.endswith(f".{key}")), None):
        return f'Unknown key {shown(key)}. Did you mean "{elsewhere}"?'
    return unknown("key", key, dotted if "." in key else section.model_fields)


def _explain(problem: Any, kind: type[RunConfig]) -> str:
    path = [str(part) for part in problem["loc"]]
    own = _sections_of(kind)
    path = path[: 2 if path and path[0] in own else 1]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = _unknown_key(path.pop(), kind, own[path[0]] if path else kind)
    elif problem["type"] == "model_type":
        message = "Input should be a section of keys and values"
    elif path[-1:] in (["opponent"], ["partner"]) and len(problem["loc"]) > 2:
        message = "Input should be an agent, a list by seat or a mix like {greedy: 1, counter: 3}"
    place = ".".join(path)
    if message.startswith("Input"):
        return f"{place}{message.removeprefix('Input')}, not {shown(problem['input'])}."
    return f"{place}: {message}" if place else message
