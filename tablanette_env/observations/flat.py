"""The flat observation: one row of floats from 0 to 1, laid out so that a plain MLP learns from it.

Dividing by the spaces' bounds would leave most values near 0. So counts of cards are written in
unary, and quantities that are usually small go through a tanh. In Tablić its parts are:

- The keys, in their order: 295 numbers. `hand`, `table`, `seen` and `taking` have four for each
  kind, of which the first n are 1. The others are divided by their space's upper bound.
- With previews, 10 for each action: 1 if it is legal, and then the last nine columns as
  tanh(x / s), where s is twice a typical large value.
- With the lookahead, the tanh of each action's move features, and then of the position's, once.
  Column 278, the only one that can be negative, has 1 added first.
- With the history, 49 for each move: its kind, one-hot, and then the tanh of the other columns.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..engine.flat import COPIES, FIELD_TYPES, PART, UNARY, write_flat
from ..engine.layout import Field
from ..game.descriptions import GameDescription
from ..jit.arrays import Array
from ..jit.compiler import without_dispatch
from .arrays import ObservationBuffer, ObservationOptions

_SIGNED = -9  # the champion's one feature of a position that goes down to -1: the lead in cards


class Lookahead(NamedTuple):
    """Of the games in a batch whose observer is to move."""

    games: Array  # (movers,) int64: their rows in the batch
    owners: Array  # (entries,) int64: an index into `games`
    actions: Array  # (entries,) int64
    moves: Array  # (entries, lookahead_sizes[0]) float32
    positions: Array  # (movers, lookahead_sizes[1]) float32


def flat_layout(game: GameDescription, options: ObservationOptions) -> dict[str, tuple[int, ...]]:
    """The shape of each part, in their order."""
    layout: dict[str, tuple[int, ...]] = {
        f.name: (f.length, COPIES) if _counts_cards(game, f) else (f.length,) for f in game.fields
    }
    if options.previews:
        layout["previews"] = len(game.actions), len(_preview_values(game)[0])
    if options.lookahead:
        layout["moves"] = len(game.actions), game.lookahead_sizes[0]
        layout["position"] = (game.lookahead_sizes[1],)
    if options.history:
        layout["history"] = game.history_shape[0], len(game.kinds) - 1 + game.history_shape[1]
    return layout


def flat_size(game: GameDescription, options: ObservationOptions) -> int:
    return _record(game, options._replace(belief=None)).itemsize // 4


def flatten(
    game: GameDescription, buffer: ObservationBuffer, history: Array | None, ahead: Lookahead | None
) -> Array:
    """(games, flat_size) float32."""
    has = ObservationOptions(buffer.previews.shape[1] > 0, bool(ahead), history is not None)
    record = _record(game, has)
    flat = np.zeros((len(buffer.fields), record.itemsize // 4), np.float32)
    flat_writer(game, buffer, flat.reshape(-1))()
    parts = flat.view(record)[:, 0]
    if ahead is not None:
        ahead.positions[:, _SIGNED] += game.has_belief
        parts["moves"][ahead.games[ahead.owners], ahead.actions] = _squashed(ahead.moves)
        parts["position"][ahead.games] = _squashed(ahead.positions)
    if history is not None:
        kinds = len(game.kinds)
        parts["history"][..., :kinds] = history[..., :1] == np.arange(1, kinds + 1)
        parts["history"][..., kinds:] = _squashed(history[..., 1:].astype(np.float32))
    return flat


def flat_writer(
    game: GameDescription, buffer: ObservationBuffer, flat: Array
) -> Callable[[], None]:
    """It writes the buffer's fields and previews into (games * flat_size,) float32 `flat`."""
    arguments = _parts(game), *_preview_values(game), buffer.fields, buffer.preview_bytes(), flat
    return functools.partial(without_dispatch(write_flat), *arguments)


def unscaled_form(game: GameDescription) -> tuple[Array, Array, Array]:
    """The first three arguments of `write_flat`, for it to leave every number as it is."""
    parts = _parts(game).copy()
    parts["form"] = [FIELD_TYPES.index(field.dtype) for field in game.fields]
    parts["high"] = 1
    by_byte = np.arange(256, dtype=np.float32)[:, None].repeat(game.preview_size, axis=1)
    return parts, np.arange(game.preview_size), by_byte


def _squashed(values: Array) -> Array:
    squashed: Array = np.tanh(values.clip(min=0))  # rounding can leave a feature just below 0
    return squashed


def _counts_cards(game: GameDescription, field: Field) -> bool:
    return (field.length, field.high) == (len(game.kinds), COPIES)


@functools.cache
def _record(game: GameDescription, options: ObservationOptions) -> np.dtype:
    return np.dtype(
        [(name, np.float32, shape) for name, shape in flat_layout(game, options).items()]
    )


@functools.cache
def _parts(game: GameDescription) -> Array:
    """(fields,) PART."""
    record: Any = game.observation_type
    parts = np.zeros(len(game.fields), PART)
    for number, field in enumerate(game.fields):
        form = UNARY if _counts_cards(game, field) else FIELD_TYPES.index(field.dtype)
        start = record.fields[field.name][1] // np.dtype(field.dtype).itemsize
        parts[number] = form, start, field.length, field.high
    return parts


@functools.cache
def _preview_values(game: GameDescription) -> tuple[Array, Array]:
    """The previews' columns that are kept, and (256, columns) float32: what each byte becomes.

    The kind played says only that the action is legal. The table afterwards is left out: it is
    three fifths of the previews, and the other columns sum it up.
    """
    starts = np.cumsum([0, *(column.length for column in game.preview_columns)])
    kept = [n for n, column in enumerate(game.preview_columns) if column.length == 1]
    scales = np.array([game.preview_columns[n].scale for n in kept])
    by_byte = np.tanh(np.arange(256)[:, None] / (2 * scales)).astype(np.float32)
    by_byte[1:, 0] = 1
    return starts[kept], by_byte
