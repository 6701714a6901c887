"""The parts of an observation that all games share. Spaces and the docs follow from a layout."""

import functools
from typing import Any, NamedTuple, cast

import numpy as np

from .seats import MAX_SEATS, MAX_SIDES

BYTE_LIMIT = 255
TOTALS_LIMIT = 4.0
LOOKAHEAD_SIZES = 128, 192  # an action's features and the position's, as the champion's network has
REPLY_GAIN_STEPS, REPLY_BONUS_STEPS = 4, 4  # in a preview: to a unit of gain, and to a point


class Field(NamedTuple):
    """One key of an observation."""

    name: str
    length: int
    dtype: type
    high: float
    meaning: str
    scale: float = 1  # a typical large value, by which a network divides it


class Column(NamedTuple):
    """One part of an action's preview, or of a move in the history."""

    name: str
    length: int
    per_unit: int  # the stored byte is the quantity times this, rounded, and at most 255
    meaning: str
    scale: float = 1  # as for a field


def side_fields(pack: int, points: int, sweeps: tuple[int, int]) -> tuple[Field, ...]:
    """`points` bounds a side's card points. `sweeps` has the bound and scale of its others."""
    return (
        Field("piles", MAX_SIDES, np.uint8, pack, "Cards in the pile, by side", pack // 2),
        Field("points", MAX_SIDES, np.uint8, points, "Card points, by side", points // 2),
        Field("sweeps", MAX_SIDES, np.int16, sweeps[0], "Points from sweeps, by side", sweeps[1]),
        Field("last_capturer", MAX_SIDES, np.uint8, 1, "The side that captured last"),
    )


def seat_fields(hand: int, stock: int) -> tuple[Field, ...]:
    return (
        Field("hand_sizes", MAX_SEATS, np.uint8, hand, "Cards in the hand, by seat", hand),
        Field("stock", 1, np.uint8, stock, "Cards in the stock", 36),
        Field("seat", MAX_SEATS, np.uint8, 1, "Own place in this deal's order, the leader first"),
        Field("totals", MAX_SIDES, np.float32, TOTALS_LIMIT, "Match total / target, by side"),
    )


def preview_columns(kinds: int, gain_unit: int, own: tuple[Column, ...] = ()) -> tuple[Column, ...]:
    """In every game the last nine are the same."""
    reply = "Expected gain of the next seat's best reply, less its bonus"
    follow_up = "The best gain that the rest of the hand has on that table"
    return (
        Column("kind", 1, 1, "1 + the kind played; 0 in the row of a masked action", kinds),
        Column("table", kinds, 1, "The table afterwards, by kind"),
        *own,
        Column("points", 1, 1, "Card points that go to the pile", 2),
        Column("cards", 1, 1, "Cards that go to the pile", 4),
        Column("sweep", 1, 1, "The sweep's bonus; 0 without one"),
        Column("points_left", 1, 1, "Card points left on the table", 3),
        Column("reply_gain", 1, REPLY_GAIN_STEPS * gain_unit, reply, 20),
        Column("reply_bonus", 1, REPLY_BONUS_STEPS, "Expected sweep bonus of that reply", 4),
        Column("capture_risk", 1, BYTE_LIMIT, "Chance that the next seat can capture", 255),
        Column("sweep_risk", 1, BYTE_LIMIT, "Chance that the next seat can sweep for a bonus", 128),
        Column("follow_up", 1, gain_unit, follow_up, 10),
    )


def with_larger_sweeps(columns: tuple[Column, ...], factor: int) -> tuple[Column, ...]:
    """For a game in which a sweep is worth many points."""
    names = "sweep", "reply_bonus", "follow_up"
    return tuple(c._replace(scale=factor * c.scale) if c.name in names else c for c in columns)


def history_columns(kinds: int) -> tuple[Column, ...]:
    """Of a row for each move of the deal so far, the first move first. The other rows are 0."""
    return (
        Column("kind", 1, 1, "1 + the kind played", kinds),
        Column("seat", MAX_SEATS, 1, "Who played it, counted from the observer's seat"),
        Column("taken", kinds, 1, "The table cards that it captured, by kind"),
        Column("table", kinds, 1, "The table before it, by kind"),
    )


@functools.cache
def row_type(columns: tuple[Column, ...]) -> np.dtype:
    """A row of bytes, with the names by which a kernel writes them."""
    return np.dtype([(c.name, np.uint8, (c.length,) if c.length > 1 else ()) for c in columns])


def observation_type(fields: tuple[Field, ...]) -> np.dtype:
    return np.dtype([(field.name, field.dtype, (field.length,)) for field in fields], align=True)


def batch_of_observations(fields: tuple[Field, ...], rows: int) -> np.dtype:
    """A record of `rows` observations, laid out field by field, so that each is contiguous."""
    names = [field.name for field in fields]
    places = cast(Any, observation_type(fields).fields)
    formats = [(field.dtype, (rows, field.length)) for field in fields]
    offsets = [rows * places[name][1] for name in names]
    return np.dtype({"names": names, "formats": formats, "offsets": offsets}, align=True)
