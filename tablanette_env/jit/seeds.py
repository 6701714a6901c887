"""Turns a user's seed into the keys of unrelated random streams.

A key is a hash, so one stream tells nothing of another, and neighbouring seeds share nothing.
A seed's decks are the same in every release, so none of this may change.
"""

import hashlib
import random
import secrets

import numpy as np

from ..errors import whole_number

Generator = np.random.Generator | np.random.RandomState | random.Random


def read_rng(rng: Generator | int | None) -> Generator:
    """A generator as it is, or a new one from a seed."""
    return rng if isinstance(rng, Generator) else np.random.default_rng(read_seed(rng))


def read_seed(seed: object) -> int:
    """A checked seed, or a fresh one for None."""
    return secrets.randbits(62) if seed is None else whole_number("seed", seed, 0)


def derive_seed(seed: int, purpose: str) -> int:
    """A 62-bit number that depends on both arguments, and looks unrelated to either."""
    digest = hashlib.blake2b(f"{purpose}:{seed:x}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 2
