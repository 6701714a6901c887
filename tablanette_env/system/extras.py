"""Says how to install an optional library, when one is missing."""

import contextlib
from collections.abc import Iterator

from ..errors import TablanetteError


class MissingExtraError(TablanetteError, ImportError):
    """Something was asked for that needs an optional library."""


@contextlib.contextmanager
def needs_extra(extra: str, package: str) -> Iterator[None]:
    """Around the imports of `package`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'This needs {package} ({error}). Run pip install ".[{extra}]" in a clone of '
            f"Tablanette, or pip install {package}."
        ) from None
