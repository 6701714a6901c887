"""Draws a view as an RGB array, with NumPy alone."""

import numpy as np

from ...game.cards import Card
from ...game.deal import View
from ...jit.arrays import Array
from .glyphs import GLYPH_HEIGHT, GLYPH_WIDTH, suit_bitmap, text_bitmap

Colour = tuple[int, int, int]

WIDTH = 768
HEIGHT = 576
_FELT = (24, 104, 66)
_PANEL = (14, 62, 42)
_CHALK = (236, 240, 228)
_FACE = (252, 252, 248)
_BLACK = (24, 24, 28)
_RED = (196, 30, 42)

_MARGIN = 16
_TEXT_SCALE = 2
_LINE_HEIGHT = (GLYPH_HEIGHT + 3) * _TEXT_SCALE
_LINE_LENGTH = (WIDTH - 2 * _MARGIN) // ((GLYPH_WIDTH + 1) * _TEXT_SCALE)
_CARD_WIDTH = 48
_CARD_HEIGHT = 68
_GAP = 8
_CARDS_IN_ROW = 13
_TABLE_TOP = 176
_HAND_TOP = 476


def draw_table(view: View, lines: list[str]) -> Array:
    """(HEIGHT, WIDTH, 3) uint8: the lines of text, the table and the hand."""
    image = np.full((HEIGHT, WIDTH, 3), _FELT, dtype=np.uint8)
    image[:_TABLE_TOP] = image[_HAND_TOP:] = _PANEL
    for number, line in enumerate(lines):
        top = _MARGIN + number * _LINE_HEIGHT
        _stamp(image, text_bitmap(line[:_LINE_LENGTH]), top, _MARGIN, _TEXT_SCALE, _CHALK)

    table = view.table
    rows = [table[first : first + _CARDS_IN_ROW] for first in range(0, len(table), _CARDS_IN_ROW)]
    pitch = _CARD_HEIGHT + _GAP // 2
    for number, row in enumerate(rows):
        _draw_row(image, row, (_TABLE_TOP + _HAND_TOP - len(rows) * pitch) // 2 + number * pitch)
    _draw_row(image, view.hand, _HAND_TOP + _MARGIN)
    return image


def _draw_row(image: Array, cards: tuple[Card, ...], top: int) -> None:
    pitch = _CARD_WIDTH + _GAP
    for number, card in enumerate(cards):
        left = (WIDTH - len(cards) * pitch + _GAP) // 2 + number * pitch
        image[top + 2 : top + _CARD_HEIGHT - 2, left : left + _CARD_WIDTH] = _FACE
        image[top : top + _CARD_HEIGHT, left + 2 : left + _CARD_WIDTH - 2] = _FACE
        ink = _RED if card.suit in "DH" else _BLACK
        _stamp(image, text_bitmap(card.rank), top + 6, left + 6, 3, ink)
        _stamp(image, suit_bitmap(card.suit), top + 35, left + 15, 3, ink)


def _stamp(image: Array, bitmap: Array, top: int, left: int, scale: int, colour: Colour) -> None:
    pixels = bitmap.repeat(scale, axis=0).repeat(scale, axis=1)
    image[top : top + pixels.shape[0], left : left + pixels.shape[1]][pixels] = colour
