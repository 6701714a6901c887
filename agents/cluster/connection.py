"""Connects to a Dask scheduler, or says why it cannot."""

import asyncio
import contextlib
import logging
import pickle
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

from tablanette_env.errors import TablanetteError, shown
from tablanette_env.system.extras import needs_extra

START_SECONDS = 6.0  # for the scheduler to answer, and to have a worker
_ADDRESS = re.compile(r"((tcp|tls)://)?(\[[\w:.%]+\]|[\w.-]+):(?P<port>\d{1,5})")


class Connection:
    def __init__(self, address: str, client: Any) -> None:
        self.address = address
        self._client = client

    def threads(self) -> dict[str, int]:
        """By worker. A scheduler that does not answer has none."""
        try:
            return self._client.nthreads(callback_timeout=START_SECONDS)
        except (OSError, RuntimeError, AttributeError):  # the last two once Dask has given up
            return {}

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A Dask future."""
        return self._client.submit(pickle.loads, _pickled_call(function, arguments), pure=False)

    def ask(
        self, workers: list[str], seconds: float, function: Callable[..., Any], *arguments: Any
    ) -> dict[str, Any]:
        """Each worker's answer or exception, however busy it is. One that has gone is left out."""
        call = asyncio.to_thread, pickle.loads, _pickled_call(function, arguments)
        try:
            answers = self._client.run(
                *call, workers=workers, on_error="return", callback_timeout=seconds
            )
        except TimeoutError:
            return dict.fromkeys(workers, TimeoutError(f"no answer in {seconds:g} s"))
        except (OSError, RuntimeError, AttributeError):
            return {}
        return {name: each for name, each in answers.items() if not isinstance(each, OSError)}


def _pickled_call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes:
    """Unpickling it makes the call. The scheduler sees only bytes, and so imports none of ours."""

    class Call:
        def __reduce__(self) -> tuple[Any, ...]:
            return function, arguments

    return pickle.dumps(Call())


@contextlib.contextmanager
def connect(address: str | None) -> Iterator[Connection | None]:
    """To a cluster that has workers, or with no address to none."""
    if address is None:
        yield None
        return
    parts = _ADDRESS.fullmatch(address.strip()) if isinstance(address, str) else None
    if parts is None or not 0 < int(parts["port"]) < 2**16:
        raise TablanetteError(
            f"cluster must be a Dask scheduler's address, such as tcp://HOST:8786, not "
            f"{shown(address)}."
        )
    with needs_extra("cluster", "distributed"):
        import distributed

    class Client(distributed.Client):
        def start(self, **options: Any) -> None:
            """Dask's own timeout leaves out the greeting, which a web server never answers."""
            super().start(callback_timeout=START_SECONDS + 1, **options)

    address = parts[0]
    deadline = time.monotonic() + START_SECONDS
    with contextlib.ExitStack() as stack:
        # Dask's log would add tracebacks to failures that are explained here.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        try:
            client = Client(address, timeout=START_SECONDS, set_as_default=False)
        except Exception as error:  # of any type, if something else listens there
            reason = str(error.__cause__ or error).rpartition(": ")[2].rstrip(".") or "no reply"
            raise TablanetteError(
                f'No Dask scheduler answers at {address} ({reason}). Start one with "dask '
                'scheduler", and give the address that it prints after "Scheduler at".'
            ) from None
        try:
            connection = Connection(address, client)
            while not connection.threads():
                if time.monotonic() > deadline:
                    raise TablanetteError(
                        f'The cluster at {address} has no workers. Start some with "dask worker '
                        f'{address}", or wait until the batch system has.'
                    )
                time.sleep(0.1)
            yield connection
        finally:
            with contextlib.suppress(OSError):
                client.close(timeout=2)
