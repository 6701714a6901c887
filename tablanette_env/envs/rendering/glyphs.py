"""A small bitmap alphabet and the four suits, so that pictures need no font library."""

import numpy as np

from ...jit.arrays import Array

GLYPH_WIDTH = 5
GLYPH_HEIGHT = 7

# Seven rows from the top, each a base-32 digit whose five bits are the pixels from the left
_LETTERS = {
    "A": "ehhvhhh", "B": "uhhuhhu", "C": "ehggghe", "D": "uhhhhhu", "E": "vgguggv",
    "F": "vgguggg", "G": "ehgnhhf", "H": "hhhvhhh", "I": "e44444e", "J": "72222ic",
    "K": "hikokih", "L": "ggggggv", "M": "hrllhhh", "N": "hpljhhh", "O": "ehhhhhe",
    "P": "uhhuggg", "Q": "ehhhlid", "R": "uhhukih", "S": "fgge11u", "T": "v444444",
    "U": "hhhhhhe", "V": "hhhhha4", "W": "hhhllrh", "X": "hha4ahh", "Y": "hha4444",
    "Z": "v1248gv", "0": "ehjlphe", "1": "4c4444e", "2": "eh1248v", "3": "u11e11u",
    "4": "26aiv22", "5": "vgu11he", "6": "68guhhe", "7": "v124888", "8": "ehhehhe",
    "9": "ehhf12c", ":": "0400040", ",": "0000448", "(": "2488842", ")": "8422248",
    " ": "0000000",
}  # fmt: skip

# Nine rows of nine pixels, in hexadecimal
_SUITS = {
    "C": "038 07c 07c 038 0d6 1ff 1ff 0d6 038",
    "D": "010 038 07c 0fe 1ff 0fe 07c 038 010",
    "H": "0c6 1ef 1ff 1ff 1ff 0fe 07c 038 010",
    "S": "010 038 07c 0fe 1ff 1ff 0d6 010 07c",
}


def text_bitmap(text: str) -> Array:
    """(GLYPH_HEIGHT, width) bool, in capitals, with a blank column after each letter."""
    rows = np.array([[int(digit, 32) for digit in _LETTERS[letter]] for letter in text.upper()])
    pixels = (rows.T[..., None] << 1 >> np.arange(GLYPH_WIDTH, -1, -1)) & 1
    bitmap: Array = pixels.reshape(GLYPH_HEIGHT, -1).astype(np.bool_)
    return bitmap


def suit_bitmap(suit: str) -> Array:
    """(9, 9) bool."""
    rows = [f"{int(row, 16):09b}" for row in _SUITS[suit].split()]
    return np.array([[pixel == "1" for pixel in row] for row in rows])
