"""Compiling with Numba: the cache, bit operations, random streams and threads. Nothing of cards."""

COMPILED_AS = "the game engine"
