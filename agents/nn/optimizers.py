"""The optimisers that every algorithm shares: Adam, and SOAP."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from tablanette_env.errors import one_of

from .config import OPTIMIZERS
from .devices import one_thread

_MOMENTUM = 0.9
_MEMORY = 0.99
_NEW_BASIS_EVERY = 20  # steps
_EPSILON = 1e-8
_WIDEST = 1024  # a longer side of a matrix would cost more to rotate than it gains


def make_optimizer(
    name: str, parameters: Iterable[Tensor], learning_rate: float, weight_decay: float = 0.0
) -> torch.optim.Optimizer:
    """In both, weight decay is decoupled from the gradient, as in AdamW."""
    if one_of("optimizer", name, OPTIMIZERS) == "soap":
        return Soap(parameters, learning_rate, weight_decay)
    return torch.optim.AdamW(
        parameters, learning_rate, eps=1e-5, weight_decay=weight_decay, fused=True
    )


class Soap(torch.optim.Optimizer):
    """Adam in the gradients' eigenbasis (Vyas et al., arXiv 2409.11321).

    The inputs here are strongly correlated, which slows plain Adam. For layers this small, turning
    each gradient into that basis costs little beside playing the deals. A vector gets plain Adam.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float = 0.0) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    @one_thread()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    gradient = weights.grad.flatten(1) if weights.ndim > 1 else weights.grad
                    state = self.state[weights] = self.state[weights] or blank_state(gradient)
                    change, unbiased = _direction(state, gradient)
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    weights.sub_(change.view_as(weights), alpha=group["lr"] * unbiased)


def blank_state(gradient: Tensor) -> dict[str, Tensor]:
    state = {key: torch.zeros_like(gradient) for key in ("mean", "square")}
    sides = (("left", "rows"), ("right", "columns")) if gradient.ndim == 2 else ()
    for (basis, spread), size in zip(sides, gradient.shape, strict=False):
        if size <= _WIDEST:
            state[basis] = torch.eye(size, dtype=gradient.dtype, device=gradient.device)
            state[spread] = gradient.new_zeros(size, size)
    return state | {"step": torch.tensor(0)}


def _direction(state: dict[str, Tensor], gradient: Tensor) -> tuple[Tensor, float]:
    """Update the moments. Returns the step, and the factor that corrects their bias."""
    steps = int(state["step"].add_(1))
    left = state.get("left")
    right = state.get("right")
    turned = _turn(gradient, left, right)
    state["mean"].lerp_(turned, 1 - _MOMENTUM)
    state["square"].lerp_(turned.square(), 1 - _MEMORY)
    change = state["mean"] / (state["square"].sqrt() + _EPSILON)
    change = _turn(change, *(None if basis is None else basis.T for basis in (left, right)))

    if left is not None:
        state["rows"].addmm_(gradient, gradient.T, beta=_MEMORY)
    if right is not None:
        state["columns"].addmm_(gradient.T, gradient, beta=_MEMORY)
    if steps % _NEW_BASIS_EVERY == 0 or steps < _NEW_BASIS_EVERY:
        turns = _renew_basis(left, state.get("rows")), _renew_basis(right, state.get("columns"))
        squares = (None if turn is None else turn.square() for turn in turns)
        state["mean"].copy_(_turn(state["mean"], *turns))
        state["square"].copy_(_turn(state["square"], *squares))
    return change, (1 - _MEMORY**steps) ** 0.5 / (1 - _MOMENTUM**steps)


def _turn(matrix: Tensor, left: Tensor | None, right: Tensor | None) -> Tensor:
    matrix = matrix if left is None else left.T @ matrix
    return matrix if right is None else matrix @ right


def _renew_basis(basis: Tensor | None, spread: Tensor | None) -> Tensor | None:
    """One step of the power method. Returns the rotation from the old basis to the new."""
    if basis is None or spread is None:
        return None
    stretched = spread @ basis + 1e-6 * spread.diagonal().mean() * basis + 1e-20 * basis
    order = (basis * stretched).sum(dim=0).argsort(descending=True, stable=True)
    new = torch.linalg.qr(stretched[:, order]).Q
    turn = basis.T @ new
    basis.copy_(new)
    return turn
