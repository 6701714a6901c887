"""Writes the parts of the flat observation that come from the fields and the previews."""

from typing import Any

import numpy as np

from ..jit.arrays import Array
from ..jit.compiler import compiled, kernel

COPIES = 4  # of a kind, at most
FIELD_TYPES = (np.uint8, np.int16, np.float32)
_BYTES, _SHORTS, _FLOATS = range(len(FIELD_TYPES))
UNARY = len(FIELD_TYPES)  # bytes that count cards

_UNARY = np.tri(COPIES + 1, COPIES, -1, np.float32)  # row n has n ones

# One for each field of an observation
PART = np.dtype(
    [
        ("form", np.int64),  # UNARY, or an index into FIELD_TYPES
        ("start", np.int64),  # in one game's record, counted in numbers of the field's own type
        ("length", np.int64),
        ("high", np.float64),
    ]
)


@kernel
def write_flat(
    parts: Array, columns: Array, by_byte: Array, fields: Array, previews: Array, flat: Array
) -> None:
    """Fill the start of each game's row in (rows * size,) float32 `flat`.

    `fields` is that of an `ObservationBuffer`, and `previews` is (rows, actions or 0, bytes) uint8.
    Of those bytes the `columns` are kept, and (256, columns) `by_byte` says what each becomes.
    """
    rows = len(fields)
    raw = fields.reshape(fields.size)
    shorts = raw.view(np.int16)
    floats = raw.view(np.float32)
    size = len(flat) // max(rows, 1)
    for row in range(rows):
        out = flat[row * size :]
        filled = 0
        for part in parts:
            start = rows * part.start + row * part.length
            if part.form == UNARY:
                _write_unary(raw, start, part.length, out, filled)
            elif part.form == _BYTES:
                _write_shares(raw, start, part, out, filled)
            elif part.form == _SHORTS:
                _write_shares(shorts, start, part, out, filled)
            else:
                _write_shares(floats, start, part, out, filled)
            filled += part.length * (COPIES if part.form == UNARY else 1)
        for place in range(previews.shape[1] * len(columns)):
            out[np.uint64(filled + place)] = 0
        for action in range(previews.shape[1]):
            if previews[row, action, 0]:
                for kept in range(len(columns)):
                    byte = previews[row, action, columns[kept]]
                    out[filled + action * len(columns) + kept] = by_byte[byte, kept]


@compiled
def _write_unary(counts: Array, start: int, length: int, out: Array, at: int) -> None:
    for place in range(length):
        count = counts[np.uint64(start + place)]
        for copy in range(COPIES):
            out[np.uint64(at + COPIES * place + copy)] = _UNARY[count, copy]


@compiled
def _write_shares(values: Array, start: int, part: Any, out: Array, at: int) -> None:
    for place in range(part.length):
        out[np.uint64(at + place)] = values[np.uint64(start + place)] / part.high
