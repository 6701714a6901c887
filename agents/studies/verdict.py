"""Means and differences over training seeds."""

import dataclasses

import numpy as np

from tablanette_env.jit.arrays import Array

from ..stats.intervals import difference_interval, mean_interval
from .results import Margins


def over_seeds(variant: str, opponent: str, by_seed: list[float | None]) -> Margins:
    known = _known(by_seed)
    mean = float(known.mean()) if len(known) else None
    return Margins(variant, opponent, by_seed, mean, mean_interval(known))


def beside_the_base(own: Margins, base: Margins) -> Margins:
    if own.margin is None or base.margin is None:
        return own
    interval = difference_interval(_known(own.by_seed), _known(base.by_seed))
    return dataclasses.replace(own, difference=own.margin - base.margin, difference_ci=interval)


def _known(by_seed: list[float | None]) -> Array:
    return np.array([margin for margin in by_seed if margin is not None])
