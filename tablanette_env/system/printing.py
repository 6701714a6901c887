"""Makes text safe to print where the standard output is not UTF-8, as on Windows in a pipe."""

import sys


def printable(text: str) -> str:
    """`text`, if the standard output can take it. Otherwise "Tablic", and escapes for the rest."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not "ć".encode(encoding, "ignore"):
        text = text.replace("Tablić", "Tablic")
    return text.encode(encoding, "backslashreplace").decode(encoding)
