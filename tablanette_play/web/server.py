"""Serves the table on 127.0.0.1, and opens it."""

import contextlib
import errno
import socket
import threading
import webbrowser
from pathlib import Path
from typing import Any

import uvicorn

from tablanette_env import Rules, TablanetteError
from tablanette_env.errors import whole_number

from ..catalog import AgentCatalog
from .app import make_app
from .security import HOST, SecurityMiddleware
from .warm_up import start_warm_up


def serve(
    catalog: AgentCatalog,
    rules: Rules,
    seed: int | None,
    records: Path | None,
    port: int,
    opens: bool,
) -> None:
    with listen(whole_number("--port", port, 0, 65_535)) as listener:
        port = listener.getsockname()[1]
        app = make_app(catalog, rules, seed, records, port)
        start_warm_up(catalog)
        address = f"http://{HOST}:{port}/"
        print(f"The table is at {address}  Ctrl-C stops it.", flush=True)
        if records is not None:
            print(f"Matches are saved in {records}.", flush=True)
        if opens:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            make_server(app, port).run([listener])


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        problem = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
        raise TablanetteError(
            f"Port {port} {problem}. Name another with --port, or let --port 0 find one."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


def make_server(app: SecurityMiddleware, port: int) -> uvicorn.Server:
    options: dict[str, Any] = {"ws": "none", "lifespan": "off", "proxy_headers": False}
    config = uvicorn.Config(
        app, HOST, port, log_level="warning", timeout_graceful_shutdown=2, **options
    )
    return uvicorn.Server(config)
