"""The parts of a config's schema: sections that refuse unknown keys, and numbers as typed."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import BeforeValidator

from tablanette_env import TablanetteError
from tablanette_env.errors import require_known, shown

from .numbers import read_count, read_scalar, without_numpy


def as_number(value: object) -> object:
    if isinstance(value := without_numpy(value), bool):
        raise ValueError("Input should be a number")
    return read_scalar(value.strip()) if isinstance(value, str) else value


def as_count(value: object) -> object:
    return as_number(read_count(value))


def in_lower_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Whole = Annotated[int, BeforeValidator(as_count)]
Real = Annotated[float, BeforeValidator(as_number)]
AnyCase = BeforeValidator(in_lower_case)


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        extra="forbid",
        defer_build=True,  # most go unused
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _may_be_empty(cls, data: Any) -> Any:
        return {} if data is None else data

    @pydantic.field_validator("*", mode="before")
    @classmethod
    def _counts(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        is_count = cls.model_fields[info.field_name or ""].annotation in (int, int | None)
        return as_count(value) if is_count and value is not None else value


Keys = TypeVar("Keys", bound=Section)


def read_section(kind: type[Keys], values: dict[str, Any], source: str) -> Keys:
    """From the keyword arguments of a function, which `source` names."""
    require_known(f"argument of {source}", values, kind.model_fields)
    try:
        return kind.model_validate(values)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        if problem["loc"]:
            message = f"{problem['loc'][0]} is {shown(problem['input'])}. {message}."
        raise TablanetteError(f"{source}: {message}") from None


def require_version(data: object, kind: str, version: int, source: str) -> None:
    """Before any other check, as a newer file may have keys that are unknown here."""
    found = data.get("version") if isinstance(data, Mapping) else None
    if isinstance(found, int | float) and found > version:
        raise TablanetteError(
            f"{source} has {kind} version {found}, and this release reads version {version}. "
            "Upgrade the tablanette package."
        )
