"""Matplotlib figures as files, and names as their labels."""

import io

from matplotlib.figure import Figure


def as_png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()


def as_text(name: str, longest: int = 40) -> str:
    """Short, and with no dollar sign for Matplotlib to read as mathematics."""
    return (name if len(name) <= longest else "..." + name[3 - longest :]).replace("$", r"\$")
