"""Every setting of a training run, with its default and its limits."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

import pydantic
from pydantic import BeforeValidator, Field

from tablanette_env import Rules, TablanetteError
from tablanette_env.errors import shown, unknown
from tablanette_env.rules import read_game
from tablanette_env.threads import MAX_THREADS, Threads

from ..numbers import read_count, read_scalar, without_numpy
from ..own_code import names_code

CONFIG_VERSION = 1
MAX_ROLLOUT = 1 << 22  # steps held in memory between updates, at about ROLLOUT_BYTES each
ROLLOUT_BYTES = 2000
UNITS = ("steps", "moves", "deals")  # of a run's length
LENGTH_KEYS = tuple(f"total_{unit}" for unit in UNITS)
DEALS_AT_ONCE = 16  # that one thread plays in a champion's training
SELF, POOL = "self", "pool"  # as opponents: the learner as it is now, and as it was

# The keys that only one method reads
_OWN_KEYS = {
    "ppo": ("device", "env", "network", "critic", "ppo", "pool"),
    "champion": ("widths", "practice"),
}

# Divides rewards, to bring a deal's return near 1. A tablanette is worth tens of points.
_REWARD_SCALES = {"tablic": 5.0, "tablanette": 20.0}


def _number(value: object) -> object:
    if isinstance(value := without_numpy(value), bool):
        raise ValueError("Input should be a number")
    return read_scalar(value.strip()) if isinstance(value, str) else value


def _count(value: object) -> object:
    return _number(read_count(value))


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _threads(value: object) -> object:
    if _lower(value) == "auto":
        return "auto"
    number = _count(value)
    if not isinstance(number, int | float) or number % 1 or not 1 <= number <= MAX_THREADS:
        raise ValueError(f"Input should be auto, or a whole number from 1 to {MAX_THREADS:,}")
    return int(number)


def _device(value: object) -> object:
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", str(_lower(value))):
        raise ValueError("Input should be auto, cpu, cuda or cuda:N")
    return _lower(value)


def _network_kind(value: object) -> object:
    if isinstance(value, str) and names_code(value.strip()):
        return value.strip()
    if _lower(value) not in ("scorer", "mlp"):
        raise ValueError("Input should be scorer, mlp or your own module:Class")
    return _lower(value)


Whole = Annotated[int, BeforeValidator(_count)]
Real = Annotated[float, BeforeValidator(_number)]
Width = Annotated[Whole, Field(ge=64, le=1024, multiple_of=64)]
AnyCase = BeforeValidator(_lower)
Seat = str | dict[str, Real]  # an agent as `agents.load` takes it, or a mix with weights


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, allow_inf_nan=False)

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return {} if data is None else data
        for key in data:
            if key not in cls.model_fields:
                raise ValueError(_unknown_key(key, cls))
        return data


class HouseRules(Section):
    """None keeps the game's default."""

    last_tabla: str | None = None
    must_capture: bool | None = None
    two_of_clubs: Whole | None = None
    leftovers: str | None = None
    target: Annotated[float, BeforeValidator(_count)] | None = None


class EnvConfig(Section):
    opponent: Seat | list[Seat] = "counter"
    partner: Seat | None = None
    seat: Annotated[Literal["random", 0, 1, 2, 3], AnyCase] = "random"
    episode: Annotated[Literal["deal", "match"], AnyCase] = "deal"
    previews: bool = True
    reward: str = "margin"  # "margin", "final_margin", "win", or "module:function"
    reward_scale: Real | None = Field(None, gt=0)  # None: by game for a margin, and otherwise 1


class NetworkConfig(Section):
    kind: Annotated[str, BeforeValidator(_network_kind)] = "scorer"
    width: Whole = Field(128, ge=1, le=2048)
    layers: Whole = Field(2, ge=1, le=8)
    action_width: Whole = Field(64, ge=1, le=2048)  # of the scorer's layers that run per action
    options: dict[str, pydantic.JsonValue] = {}  # the arguments of a user's own network

    @property
    def is_own(self) -> bool:
        return names_code(self.kind)

    @pydantic.model_validator(mode="after")
    def _options_have_a_use(self) -> Self:
        if self.options and not self.is_own:
            raise ValueError(f"options are for a network of your own, not for the {self.kind}.")
        return self


class CriticConfig(Section):
    all_seeing: bool = False  # it is shown the other seats' hands
    width: Whole = Field(64, ge=1, le=2048)  # of the layers that see them


class PoolConfig(Section):
    """A self-play run's snapshots. They are rated, and they play where an opponent is "pool"."""

    size: Whole = Field(8, ge=2, le=64)
    every: Whole = Field(1_000_000, ge=1)  # steps
    draw: Annotated[Literal["uniform", "hard"], AnyCase] = "uniform"
    deals: Whole = Field(200, ge=2, le=10_000)  # decks for each pairing of the ratings


class PPOConfig(Section):
    """Apart from `envs` and the schedules, these are `MaskablePPO`'s own arguments."""

    envs: Whole = Field(256, ge=1, le=65_536)
    n_steps: Whole = Field(32, ge=2)
    batch_size: Whole = Field(1024, ge=2)
    n_epochs: Whole = Field(2, ge=1, le=100)
    learning_rate: Real = Field(2.5e-3, gt=0, le=1)
    final_learning_rate: Real = Field(0.0, ge=0, le=1)  # reached at the run's end
    gamma: Real = Field(1.0, ge=0, le=1)
    gae_lambda: Real = Field(0.6, ge=0, le=1)
    clip_range: Real = Field(0.2, gt=0, le=1e6)
    ent_coef: Real = Field(0.01, ge=0, le=1e6)
    final_ent_coef: Real | None = Field(None, ge=0, le=1e6)  # None: it stays as it is
    schedule: Annotated[Literal["linear", "cosine"], AnyCase] = "linear"
    vf_coef: Real = Field(0.5, ge=0, le=1e6)
    max_grad_norm: Real = Field(0.5, gt=0, le=1e9)

    @property
    def rollout(self) -> int:
        """Steps between updates."""
        return self.envs * self.n_steps

    def scheduled(self, done: float) -> tuple[float, float]:
        """The learning rate and the entropy's weight, once this share of the run is done."""
        if self.schedule == "cosine":
            done = (1 - math.cos(math.pi * done)) / 2
        final_entropy = self.ent_coef if self.final_ent_coef is None else self.final_ent_coef
        return (
            (1 - done) * self.learning_rate + done * self.final_learning_rate,
            (1 - done) * self.ent_coef + done * final_entropy,
        )

    @pydantic.model_validator(mode="after")
    def _workable_rollout(self) -> Self:
        if self.rollout > MAX_ROLLOUT:
            raise ValueError(f"envs × n_steps is above the limit of {MAX_ROLLOUT:,}. Lower one.")
        if self.rollout % self.batch_size == 1:
            raise ValueError("envs × n_steps leaves a last batch of one step. Change batch_size.")
        return self


class Widths(Section):
    """Of the champion's hidden layers."""

    state: Width = 128
    move: Width = 192
    deep: Width = 64
    belief: Width = 128
    value: Width = 192


class PracticeConfig(Section):
    """Temperatures and `reach` are in points in Tablić, and in fours of points in Tablanette."""

    deals: Whole = Field(32, ge=DEALS_AT_ONCE, le=65_536, multiple_of=DEALS_AT_ONCE)  # an update
    learning_rate: Real = Field(3e-3, gt=0, le=1)
    weight_decay: Real = Field(0.02, ge=0, le=1)
    temperature: Real = Field(0.15, ge=0, le=100)
    final_temperature: Real = Field(0.08, ge=0, le=100)
    reach: Real = Field(0.5, gt=0, le=100)
    least_chance: Real = Field(0.02, ge=0, le=1)
    belief: bool = True
    critic_after: Whole | None = Field(3, ge=1, le=24)  # moves; None: no all-seeing critic
    trace: Real = Field(0.8, ge=0, le=1)  # the lambda of that critic
    pool_share: Real = Field(0.0, ge=0, le=1)  # of the deals, played against a snapshot
    opponent: str = SELF  # or a frozen network of a champion
    mimic_share: Real = Field(0.04, ge=0, lt=1)  # of the run, at its end, in which the mimic learns


class ValidationConfig(Section):
    every: Whole = Field(250_000, ge=1)  # steps
    deals: Whole = Field(1000, ge=2, le=1_000_000)
    opponent: str = "counter"


class Length(NamedTuple):
    unit: str  # one of UNITS
    amount: int


class Config(Section):
    version: Whole = Field(CONFIG_VERSION, ge=1, le=CONFIG_VERSION)
    method: Annotated[Literal["ppo", "champion"], AnyCase] = "ppo"
    game: Annotated[str, BeforeValidator(read_game)] = "tablic"
    players: Whole = Field(2, ge=2, le=4)
    rules: HouseRules = HouseRules()
    total_steps: Whole = Field(1_000_000, ge=1, le=10**15)
    total_moves: Whole | None = Field(None, ge=1, le=10**15)  # in place of `total_steps`
    total_deals: Whole | None = Field(None, ge=1, le=10**15)  # likewise
    init: str | None = None  # a model to start from
    seed: Whole = Field(0, ge=0)
    threads: Annotated[int | Literal["auto"], BeforeValidator(_threads)] = 1
    device: Annotated[str, BeforeValidator(_device)] = "cpu"
    checkpoint_seconds: Real = Field(20.0, gt=0)
    env: EnvConfig = EnvConfig()
    network: NetworkConfig = NetworkConfig()
    critic: CriticConfig = CriticConfig()
    ppo: PPOConfig = PPOConfig()
    pool: PoolConfig = PoolConfig()
    widths: Widths = Widths()
    practice: PracticeConfig = PracticeConfig()
    validation: ValidationConfig = ValidationConfig()

    @pydantic.model_validator(mode="after")
    def _one_length(self) -> Self:
        if self.total_moves and self.total_deals:
            raise ValueError("total_moves and total_deals are both set. Keep one.")
        return self

    @pydantic.model_validator(mode="after")
    def _one_method(self) -> Self:
        for key in self._keys_of_other_methods:
            if getattr(self, key) != type(self).model_fields[key].default:
                own = " and ".join(_OWN_KEYS[self.method][-2:])
                raise ValueError(
                    f"method {self.method} does not read {key}. Drop it, or see {own}."
                )
        return self

    @pydantic.model_serializer(mode="wrap")
    def _without_other_methods(self, dump: pydantic.SerializerFunctionWrapHandler) -> Any:
        return {k: v for k, v in dump(self).items() if k not in self._keys_of_other_methods}

    @property
    def _keys_of_other_methods(self) -> list[str]:
        return [key for method, keys in _OWN_KEYS.items() if method != self.method for key in keys]

    @property
    def opponents(self) -> list[str]:
        return names_in(self.env.opponent if self.method == "ppo" else self.practice.opponent)

    @property
    def length(self) -> Length:
        if self.total_moves:
            return Length("moves", self.total_moves)
        if self.total_deals:
            return Length("deals", self.total_deals)
        return Length("steps", self.total_steps)

    @property
    def thread_count(self) -> int:
        return Threads(None if self.threads == "auto" else self.threads).count

    @property
    def is_self_play(self) -> bool:
        return not {SELF, POOL}.isdisjoint([*self.opponents, *names_in(self.env.partner)])

    @property
    def full_rules(self) -> Rules:
        return Rules.preset(self.game, self.players, **self.rules.model_dump(exclude_none=True))

    @property
    def reward_scale(self) -> float:
        is_margin = self.env.reward.lower() in ("margin", "final_margin")
        return self.env.reward_scale or (_REWARD_SCALES[self.game] if is_margin else 1.0)


def check_config(data: Mapping[str, Any], source: str) -> Config:
    """A checked config, or an error that names the key."""
    version = data.get("version")
    if isinstance(version, int | float) and version > CONFIG_VERSION:
        raise TablanetteError(
            f"{source} has config version {version}, and this release reads version "
            f"{CONFIG_VERSION}. Upgrade the tablanette package."
        )
    try:
        config = Config.model_validate(data)
    except pydantic.ValidationError as error:
        raise TablanetteError(f"{source}: {_explain(error.errors()[0])}") from None
    try:
        _ = config.full_rules
    except TablanetteError as error:
        raise TablanetteError(f"{source}: rules: {error}") from None
    return config


def names_in(option: Any) -> list[str]:
    """The agents in an `opponent` option."""
    if isinstance(option, list):
        return [name for seat in option for name in names_in(seat)]
    return [option] if isinstance(option, str) else list(option or ())


def sections() -> dict[str, type[Section]]:
    kinds = {name: field.annotation for name, field in Config.model_fields.items()}
    return {n: k for n, k in kinds.items() if isinstance(k, type) and issubclass(k, Section)}


def _unknown_key(key: object, section: type[Section]) -> str:
    if key in Config.model_fields:
        return f"The key {shown(key)} belongs at the top level."
    dotted = [f"{name}.{field}" for name, kind in sections().items() for field in kind.model_fields]
    if "." in str(key) and str(key).partition(".")[0] in ("opponent", "partner"):
        return "Write a mix as one value, as in opponent={greedy: 1, counter: 3}."
    if elsewhere := next((path for path in dotted if path.endswith(f".{key}")), None):
        return f'Unknown key {shown(key)}. Did you mean "{elsewhere}"?'
    return unknown("key", key, dotted if "." in str(key) else section.model_fields)


def _explain(problem: Any) -> str:
    path = problem["loc"][:2] if problem["loc"][:1] and problem["loc"][0] in sections() else None
    place = ".".join(map(str, path or problem["loc"][:1]))
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "model_type":
        message = "Input should be a section of keys and values"
    if place in ("env.opponent", "env.partner"):
        message = "Input should be an agent, a list by seat or a mix like {greedy: 1, counter: 3}"
    if message.startswith("Input"):
        return f"{place}{message.removeprefix('Input')}, not {shown(problem['input'])}."
    return f"{place}: {message}" if place else message
