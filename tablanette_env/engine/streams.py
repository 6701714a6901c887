"""Random numbers as pure functions of a key, so that no game's luck depends on another's."""

import numpy as np

from .cardsets import PACK, PACK_SIZE
from .compiler import compiled
from .state import Array


@compiled
def random_word(key: int, index: int) -> int:
    """Word `index` of the SplitMix64 stream that starts at `key`, cut to 63 bits."""
    word = np.uint64(key) + (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((word ^ (word >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@compiled
def scatter(key: int) -> int:
    """A cheap hash of 32 bits, for a place in a table."""
    word = np.uint64(key ^ key >> 29) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(word >> np.uint64(32))  # type: ignore[return-value]


@compiled
def below(word: int, limit: int) -> int:
    """A number from 0 to `limit` - 1, out of a random word."""
    return ((word >> 15) * limit) >> 48


@compiled
def deal_key(key: int, match_number: int, deal_number: int) -> int:
    """The key of one deal's own stream. How long earlier matches lasted plays no part in it."""
    return random_word(random_word(key, match_number), deal_number)


@compiled
def shuffle(key: int, deck: Array) -> None:
    """Write a shuffled pack into `deck`, by the inside-out Fisher-Yates method."""
    for position in range(PACK_SIZE):
        other = below(random_word(key, position), position + 1)
        deck[position] = deck[other]
        deck[other] = PACK[position]
