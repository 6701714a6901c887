"""Running statistics of a search's moves, for successive elimination by paired comparisons."""

import numpy as np

from tablanette_env.jit.arrays import Array


class ActionStats:
    """Determinizations are shared, so each move is compared with the leader in each of them."""

    def __init__(self, prior: Array, standard_errors: float) -> None:
        """`prior` is added to each move's sum of values.

        A move is eliminated once it is more than `standard_errors` behind the leader.
        """
        self._standard_errors = standard_errors
        self.count = 0
        self._prior = prior
        self._sums = np.zeros(len(prior))
        self._products = np.zeros((len(prior), len(prior)))

    @property
    def leader(self) -> int:
        return int((self._sums + self._prior).argmax())

    @property
    def means(self) -> Array:
        """With the prior, whose share falls as the determinizations add up."""
        return (self._sums + self._prior) / self.count

    def add(self, values: Array) -> None:
        """(determinizations, moves)"""
        self._sums += values.sum(axis=0)
        self._products += np.einsum("wa,wb->ab", values, values)
        self.count += len(values)

    def eliminate(self) -> Array:
        """Returns which of the moves stay."""
        leader = self.leader
        products = self._products
        leads = self._sums[leader] - self._sums
        squares = products[leader, leader] - 2 * products[leader] + products.diagonal()
        noise = np.sqrt(np.maximum(squares - leads**2 / self.count, 0))
        alive = leads + self._prior[leader] - self._prior <= self._standard_errors * noise
        alive[leader] = True
        self._sums, self._prior = self._sums[alive], self._prior[alive]
        self._products = products[alive][:, alive]
        return alive
