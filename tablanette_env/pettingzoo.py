"""Every game as a PettingZoo AEC environment: `env(game="tablic", players=2)`."""

from .envs.pettingzoo import TurnsEnv, env

__all__ = ["TurnsEnv", "env"]
