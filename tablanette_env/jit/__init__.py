"""Compiling with Numba: the cache, bit operations, random streams and threads. Nothing of cards."""
