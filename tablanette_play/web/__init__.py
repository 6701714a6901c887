"""The table in the browser: a server on 127.0.0.1, and the page that it serves."""
