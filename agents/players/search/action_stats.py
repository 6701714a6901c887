"""How a search's moves stand after the worlds so far."""

import numpy as np

from tablanette_env.jit.arrays import Array


class ActionStats:
    """Worlds are shared, so each move is compared with the leader world by world."""

    def __init__(self, head_start: Array, standard_errors: float) -> None:
        """`head_start` is added to each move's sum of values.

        A move is beaten once it is more than `standard_errors` behind the leader.
        """
        self._standard_errors = standard_errors
        self.worlds = 0
        self._head_start = head_start
        self._sums = np.zeros(len(head_start))
        self._products = np.zeros((len(head_start), len(head_start)))

    @property
    def leader(self) -> int:
        return int((self._sums + self._head_start).argmax())

    def add(self, values: Array) -> None:
        """(worlds, moves)"""
        self._sums += values.sum(axis=0)
        self._products += np.einsum("wa,wb->ab", values, values)
        self.worlds += len(values)

    def drop_the_beaten(self) -> Array:
        """Returns which of the moves stay."""
        leader, products = self.leader, self._products
        gaps = self._sums[leader] - self._sums
        squares = products[leader, leader] - 2 * products[leader] + products.diagonal()
        noise = np.sqrt(np.maximum(squares - gaps**2 / self.worlds, 0))
        alive: Array = (
            gaps + self._head_start[leader] - self._head_start <= self._standard_errors * noise
        )
        alive[leader] = True
        self._sums, self._head_start = self._sums[alive], self._head_start[alive]
        self._products = products[alive][:, alive]
        return alive
