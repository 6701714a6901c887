"""A `SparseObservation` as tensors on a device: the input of every torch network."""

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

import numpy as np
import torch
from torch import Tensor

from tablanette_env.game.descriptions import GameDescription
from tablanette_env.observations.sparse import SparseObservation

MASKED = -1e8  # the logit of an illegal action
_BY_GAME: Final = 4  # of a batch's fields have a row for each game
_DATA: Final = 7  # and up to here, one for each entry


class Batch(NamedTuple):
    inputs: Tensor
    hidden: Tensor
    position: Tensor
    history: Tensor
    actions: Tensor
    previews: Tensor
    lookahead: Tensor
    starts: Tensor
    owners: Tensor  # (entries,) int64: the game of each
    slots: Tensor  # (entries,) int64: its place in `by_place`, flattened
    game: GameDescription
    memory: Tensor | None = None  # (games, size), for a recurrent network

    @property
    def size(self) -> int:
        return self.inputs.shape[0]

    @classmethod
    def of(cls, game: GameDescription, seen: SparseObservation, device: torch.device) -> "Batch":
        parts = [torch.from_numpy(getattr(seen, name)).to(device) for name in cls._fields[:_DATA]]
        counts = torch.from_numpy(np.diff(seen.starts)).to(device)
        return cls._make([*parts, *_lay_out(game, counts, len(seen.actions)), None])

    @classmethod
    def from_observations(
        cls, game: GameDescription, observations: Mapping[str, Tensor], masks: Tensor
    ) -> "Batch":
        """From the environment's form, with (games, actions) bool masks."""
        inputs = torch.cat([observations[field.name].float() for field in game.fields], dim=1)
        owners, actions = masks.nonzero(as_tuple=True)
        position = inputs[:, :0]
        history = inputs[:, None, :0].expand(-1, game.history_shape[0], -1)
        previews = lookahead = position.index_select(0, owners)
        if "previews" in observations:
            previews = observations["previews"][owners, actions]
        if "lookahead" in observations:
            rows, position = observations["lookahead"].split(list(game.lookahead_sizes), dim=2)
            lookahead = rows[owners, actions]
            position = position[torch.arange(masks.shape[0]), masks.long().argmax(dim=1)]
        by_game = inputs, inputs[:, :0], position, observations.get("history", history).byte()
        # Not by `_lay_out`, whose repeat_interleave has no ONNX form
        counted = masks.long().cumsum(dim=1)
        starts = torch.cat([counted.new_zeros(1), counted[:, -1].cumsum(0)])
        slots = owners * game.max_legal_actions + counted[owners, actions] - 1
        return cls(*by_game, actions, previews.byte(), lookahead, starts, owners, slots, game)

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        parts = [torch.cat(part) for part in list(zip(*batches, strict=True))[:_DATA]]
        counts = torch.cat([batch.starts.diff() for batch in batches])
        return cls._make([*parts, *_lay_out(batches[0].game, counts, len(parts[-1])), None])

    def pick(self, games: Tensor) -> "Batch":
        firsts = self.starts.index_select(0, games)
        layout = _lay_out(self.game, self.starts.index_select(0, games + 1) - firsts, None)
        _, owners, slots, game = layout
        entries = firsts.index_select(0, owners) + slots % game.max_legal_actions
        by_game = (part.index_select(0, games) for part in self[:_BY_GAME])
        by_entry = (part.index_select(0, entries) for part in self[_BY_GAME:_DATA])
        return Batch._make([*by_game, *by_entry, *layout, None])

    def to(self, device: torch.device) -> "Batch":
        return Batch._make(part.to(device) if isinstance(part, Tensor) else part for part in self)

    def observations(self) -> dict[str, Tensor]:
        """The environment's form again, as floats."""
        parts = self.inputs.split([field.length for field in self.game.fields], dim=1)
        observations = {f.name: part for f, part in zip(self.game.fields, parts, strict=True)}
        if self.previews.shape[1]:
            observations["previews"] = self.by_action(self.previews.float(), 0)
        if self.lookahead.shape[1]:
            rows = torch.cat([self.lookahead, self.position.index_select(0, self.owners)], dim=1)
            observations["lookahead"] = self.by_action(rows, 0)
        if self.history.shape[2]:
            observations["history"] = self.history.float()
        return observations

    def by_action(self, entries: Tensor, illegal: float) -> Tensor:
        """(games, actions, ...) from (entries, ...)."""
        spread = entries.new_full((self.size, len(self.game.actions), *entries.shape[1:]), illegal)
        return spread.index_put_((self.owners, self.actions), entries)

    def by_place(self, logits: Tensor) -> Tensor:
        """(games, max_legal_actions) logits, each game's legal actions first."""
        padded = logits.new_full((self.size * self.game.max_legal_actions,), MASKED)
        return padded.scatter_(0, self.slots, logits).view(self.size, self.game.max_legal_actions)


def _lay_out(
    game: GameDescription, counts: Tensor, entries: int | None
) -> tuple[Tensor, Tensor, Tensor, GameDescription]:
    """A batch's last fields, from each game's count of entries. Their sum spares a GPU a wait."""
    starts = torch.cat([counts.new_zeros(1), counts.cumsum(0)])
    owners = torch.repeat_interleave(counts, output_size=entries)
    places = torch.arange(len(owners), device=counts.device) - starts.index_select(0, owners)
    return starts, owners, owners * game.max_legal_actions + places, game
