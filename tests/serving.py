"""A real table server on 127.0.0.1, in a thread."""

import contextlib
import threading

from playing import TABLIC

from tablanette_play.web.app import make_app
from tablanette_play.web.server import listen, make_server


@contextlib.contextmanager
def served(catalog, records=None, seed=None):
    """Yields its address. Requests wait at the socket until it has started."""
    with listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        server = make_server(make_app(catalog, TABLIC, seed, records, port), port)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://{host}:{port}"
        finally:
            server.should_exit = True
            thread.join()
