"""Importing this registers every game with OpenSpiel, as in "tablic". A game is one deal."""

from .envs import openspiel  # noqa: F401

__all__: list[str] = []
