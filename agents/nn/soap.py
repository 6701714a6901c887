"""The SOAP optimiser (Vyas et al., arXiv 2409.11321): Adam in the gradients' eigenbasis.

The inputs here are strongly correlated, which slows plain Adam. For layers this small, turning
each gradient into that basis costs little beside playing the deals.
"""

import torch

from ..io.tensor_file import Tensors, under_prefix, with_prefix

_MOMENTUM, _MEMORY = 0.9, 0.99
_NEW_BASIS_EVERY = 20  # steps
_EPSILON = 1e-8


class Soap:
    def __init__(self, weights: Tensors) -> None:
        self.steps = 0
        self._state = {name: _blank_state(*values.shape) for name, values in weights.items()}

    def step(self, weights: Tensors, gradients: Tensors, rate: float, decay: float) -> None:
        """Change `weights` in place."""
        self.steps += 1
        unbiased = (1 - _MEMORY**self.steps) ** 0.5 / (1 - _MOMENTUM**self.steps)
        for name, state in self._state.items():
            gradient = torch.from_numpy(gradients[name])
            turned = state["left"].T @ gradient @ state["right"]
            state["mean"].lerp_(turned, 1 - _MOMENTUM)
            state["square"].lerp_(turned.square(), 1 - _MEMORY)
            change = state["mean"] / (state["square"].sqrt() + _EPSILON)
            change = state["left"] @ change @ state["right"].T
            torch.from_numpy(weights[name]).mul_(1 - rate * decay).sub_(
                change, alpha=rate * unbiased
            )

            state["rows"].addmm_(gradient, gradient.T, beta=_MEMORY)
            state["columns"].addmm_(gradient.T, gradient, beta=_MEMORY)
            if self.steps % _NEW_BASIS_EVERY == 0 or self.steps < _NEW_BASIS_EVERY:
                _renew_bases(state)

    def state(self) -> Tensors:
        tensors = {"steps": torch.tensor(self.steps).numpy()}
        for name, state in self._state.items():
            tensors |= with_prefix(name, {key: values.numpy() for key, values in state.items()})
        return tensors

    def restore(self, tensors: Tensors) -> None:
        self.steps = int(tensors["steps"])
        for name, state in self._state.items():
            for key, values in under_prefix(name, tensors).items():
                state[key].copy_(torch.from_numpy(values))


def _blank_state(rows: int, columns: int) -> dict[str, torch.Tensor]:
    return {
        **{key: torch.zeros(rows, columns) for key in ("mean", "square")},
        **{"rows": torch.zeros(rows, rows), "columns": torch.zeros(columns, columns)},
        **{"left": torch.eye(rows), "right": torch.eye(columns)},
    }


def _renew_bases(state: dict[str, torch.Tensor]) -> None:
    """One step of the power method for each side. The moments are carried into the new bases."""
    turns = []
    for basis, spread in ((state["left"], state["rows"]), (state["right"], state["columns"])):
        stretched = spread @ basis + 1e-6 * spread.diagonal().mean() * basis + 1e-20 * basis
        order = (basis * stretched).sum(dim=0).argsort(descending=True, stable=True)
        new = torch.linalg.qr(stretched[:, order]).Q
        turns.append(basis.T @ new)
        basis.copy_(new)
    state["mean"].copy_(turns[0].T @ state["mean"] @ turns[1])
    state["square"].copy_(turns[0].T.square() @ state["square"] @ turns[1].square())
