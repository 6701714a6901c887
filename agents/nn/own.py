"""A user's own torch module as one of our networks: over all actions, or over the legal rows."""

from typing import Any, NamedTuple, cast

import torch
from torch import Tensor, nn

from tablanette_env.errors import TablanetteError, shown, whole_number
from tablanette_env.game.descriptions import GameDescription
from tablanette_env.observations.arrays import ObservationOptions

from .batch import Batch
from .config import NetworkConfig
from .networks import Network


class LegalRows(NamedTuple):
    """A batch of observations with a row for each legal action alone. Floats are scaled.

    Attributes:
        states: (games, S) floats: the fields, then any lookahead features of the position.
        rows: (entries, R) floats: each legal action's preview, then its lookahead features.
        actions: (entries,) int64: the action of each row.
        owners: (entries,) int64: the game of each row, in rising order.
        history: (games, 48, H) floats, where H is 0 without `history=True`.
    """

    states: Tensor
    rows: Tensor
    actions: Tensor
    owners: Tensor
    history: Tensor


class RowNetwork(nn.Module):
    """Subclass this for a network that scores only the legal actions, about four of the 46.

    Its `forward` takes a `LegalRows`. It returns (entries,) scores and (games,) values, or the
    scores alone for an algorithm that needs no values. Lazy layers find the sizes by themselves.

    Two actions that lead to the same richest capture can have equal `rows`, and then only `actions`
    tells them apart.
    """


class RecurrentNetwork(RowNetwork):
    """Subclass this for a `RowNetwork` with a hidden state of `memory_size` floats.

    Its `forward` takes a `LegalRows` and the (games, memory_size) memory. That starts at 0, and
    `remember` updates it at the start of each of the seat's turns, before `forward` is called.
    The network itself keeps nothing between calls.
    """

    memory_size: int

    def remember(self, states: Tensor, memory: Tensor) -> Tensor:
        """The memory after a turn that begins with these `LegalRows.states`."""
        raise TablanetteError(f"{type(self).__name__} needs a method remember(states, memory).")


class OwnNetwork(Network):
    """A `RowNetwork`, or a module from the plain observations and masks to logits and values."""

    def __init__(
        self,
        module: object,
        config: NetworkConfig,
        options: ObservationOptions,
        game: GameDescription,
    ) -> None:
        super().__init__(config, options, game)
        if not isinstance(module, nn.Module) or not list(module.parameters()):
            raise TablanetteError(
                f"network.kind must make a torch module with weights, not {shown(module)}."
            )
        self.own = module
        self._has_run = False
        if isinstance(module, RecurrentNetwork):
            size = getattr(module, "memory_size", None)
            self._add_memory(whole_number(f"{type(module).__name__}.memory_size", size, 1, 65_536))

    def read(self, batch: Batch) -> Tensor:
        states = [batch.inputs * self.field_scale] + [batch.position] * self.options.lookahead
        return torch.cat(states, 1)

    def remember(self, read: Tensor, memory: Tensor) -> Tensor:
        later = cast("RecurrentNetwork", self.own).remember(read, memory)
        if not isinstance(later, Tensor) or later.shape != memory.shape:
            raise TablanetteError(
                f"{type(self.own).__name__}.remember must return one tensor, of the memory's shape "
                f"{tuple(memory.shape)}. For an LSTM, join its two states."
            )
        return later

    def scores(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self._by_row(batch) if isinstance(self.own, RowNetwork) else self._by_action(batch)

    def _by_row(self, batch: Batch) -> tuple[Tensor, Tensor]:
        options = self.options
        history = batch.history.float()
        rows = [batch.previews * self.row_scale if options.previews else batch.lookahead[:, :0]]
        rows += [batch.lookahead] * options.lookahead
        if options.history:
            history = history * self.get_buffer("history_scale")
        given = self.read(batch), torch.cat(rows, 1), batch.actions, batch.owners, history
        memory = [self._memory_in(batch)] if self.memory_size else []
        output = self._call(LegalRows(*given), *memory)
        if isinstance(output, Tensor):
            self.has_values = False
            output = output, batch.inputs[:, 0] * 0
        entries = batch.actions.shape[0]
        scores, values = self._checked(output, "scores", [(entries,), (entries, 1)], batch.size)
        return scores.flatten(), values

    def _by_action(self, batch: Batch) -> tuple[Tensor, Tensor]:
        masks = batch.by_action(torch.ones_like(batch.actions, dtype=torch.bool), False)
        # Copies, as the batch is learned from again and the module may scale them in place
        output = self._call(
            {key: part.clone() for key, part in batch.observations().items()}, masks
        )
        logits, values = self._checked(output, "logits", [tuple(masks.shape)], batch.size)
        return logits[batch.owners, batch.actions], values

    def _call(self, *inputs: Any) -> Any:
        """A first call that fails most likely has a layer of the wrong size, or a missing key."""
        try:
            output = self.own(*inputs)
        except (KeyError, RuntimeError, TypeError) as error:
            if self._has_run:
                raise
            parts = inputs[0]._asdict() if isinstance(inputs[0], LegalRows) else inputs[0]
            shapes = ", ".join(f"{key} {tuple(part.shape)}" for key, part in parts.items())
            raise TablanetteError(
                f"{type(self.own).__name__} cannot read these observations "
                f"({type(error).__name__}: {error}). It was given {shapes}. Set previews, "
                "lookahead and history as it needs, or fit its layers to those shapes."
            ) from error
        self._has_run = True
        return output

    def _checked(
        self, output: object, what: str, wanted: list[tuple[int, ...]], size: int
    ) -> tuple[Tensor, Tensor]:
        parts: list[Any] = list(output) if isinstance(output, tuple | list) else [output]
        shapes = [tuple(part.shape) if isinstance(part, Tensor) else type(part) for part in parts]
        if len(shapes) != 2 or shapes[0] not in wanted or shapes[1] not in ((size,), (size, 1)):
            raise TablanetteError(
                f"{type(self.own).__name__}.forward must return {what} and values, tensors of "
                f"shapes {wanted[0]} and {(size,)}. It returned {shown(shapes)}."
            )
        return parts[0].float(), parts[1].flatten().float()
