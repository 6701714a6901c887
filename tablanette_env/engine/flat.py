"""Writes the parts of the flat observation that come from the fields and the previews."""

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
    """Fill the start of each game's row in zeroed (rows * size,) float32 `flat`.

    `fields` is that of an `ObservationBuffer`, and `previews` is (rows, actions or 0, bytes) uint8.
    Of those bytes the `columns` are kept, and (256, columns) `by_byte` says what each becomes.
    """
    rows, raw = len(fields), fields.reshape(fields.size)
    for row in range(rows):
        out = flat[row * (len(flat) // rows) :]
        for part in parts:
            start = rows * part.start + row * part.length
            end = start + part.length
            if part.form == UNARY:
                _write_unary(raw[start:end], out)
            elif part.form == _BYTES:
                _write_shares(raw[start:end], part.high, out)
            elif part.form == _SHORTS:
                _write_shares(raw.view(np.int16)[start:end], part.high, out)
            else:
                _write_shares(raw.view(np.float32)[start:end], part.high, out)
            out = out[part.length * (COPIES if part.form == UNARY else 1) :]
        for action in range(previews.shape[1]):
            if previews[row, action, 0]:
                for kept in range(len(columns)):
                    byte = previews[row, action, columns[kept]]
                    out[action * len(columns) + kept] = by_byte[byte, kept]


@compiled
def _write_unary(counts: Array, out: Array) -> None:
    for place in range(len(counts)):
        for copy in range(COPIES):
            out[COPIES * place + copy] = _UNARY[counts[place], copy]


@compiled
def _write_shares(values: Array, high: float, out: Array) -> None:
    for place in range(len(values)):
        out[place] = values[place] / high
