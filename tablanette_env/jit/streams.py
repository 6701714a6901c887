"""Random numbers as pure functions of a key, so that no game's randomness depends on another's."""

import numpy as np

from .compiler import compiled


@compiled
def random_word(key: int, index: int) -> int:
    """Word `index` of the SplitMix64 stream that starts at `key`, cut to 63 bits."""
    word = np.uint64(key) + (np.uint64(index) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((word ^ (word >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@compiled
def scatter(key: int, places: int) -> int:
    """A place in a table, by Fibonacci hashing. Only the top bits depend on all of the key."""
    word = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(word >> np.uint64(33)) * places >> 31  # type: ignore[return-value]


@compiled
def below(word: int, limit: int) -> int:
    """A number from 0 to `limit` - 1, out of a random word."""
    return ((word >> 15) * limit) >> 48


@compiled
def as_uniform(word: int) -> float:
    return (word >> 10) / (1 << 53)
