"""A `Sight` as tensors on a device."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from tablanette_env.engine.actions import ACTIONS
from tablanette_env.engine.layout import FIELDS

from .compiled.observing import MOST_LEGAL, Sight

MASKED = -1e8  # the logit of an illegal action


class Batch(NamedTuple):
    inputs: Tensor
    actions: Tensor
    previews: Tensor
    hidden: Tensor
    starts: Tensor
    owners: Tensor  # (entries,) int64: the game of each
    slots: Tensor  # (entries,) int64: its game times MOST_LEGAL, plus its place in that game

    @property
    def size(self) -> int:
        return len(self.inputs)

    @classmethod
    def of(cls, sight: Sight, device: torch.device) -> "Batch":
        inputs, starts, actions, previews, hidden = (
            torch.from_numpy(part).to(device) for part in sight
        )
        return cls(inputs, actions, previews, hidden, *_lay_out(starts.diff(), len(sight.actions)))

    @classmethod
    def from_observations(cls, observations: Mapping[str, Tensor], masks: Tensor) -> "Batch":
        """From the environment's form, with (games, ACTIONS) bool masks."""
        inputs = torch.cat([observations[field.name].float() for field in FIELDS], dim=1)
        owners, actions = masks.nonzero(as_tuple=True)
        previews = actions.new_empty((len(actions), 0))
        if "previews" in observations:
            previews = observations["previews"][owners, actions]
        layout = _lay_out(masks.sum(dim=1), len(actions))
        return cls(inputs, actions, previews.byte(), inputs[:, :0], *layout)

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        inputs, actions, previews, hidden = map(torch.cat, list(zip(*batches, strict=True))[:4])
        counts = torch.cat([batch.starts.diff() for batch in batches])
        return cls(inputs, actions, previews, hidden, *_lay_out(counts, len(actions)))

    def pick(self, games: Tensor) -> "Batch":
        firsts = self.starts.index_select(0, games)
        starts, owners, slots = _lay_out(self.starts.index_select(0, games + 1) - firsts, None)
        entries = firsts.index_select(0, owners) + slots % MOST_LEGAL
        return Batch(
            self.inputs.index_select(0, games),
            self.actions.index_select(0, entries),
            self.previews.index_select(0, entries),
            self.hidden.index_select(0, games),
            starts,
            owners,
            slots,
        )

    def observations(self) -> dict[str, Tensor]:
        """The environment's form again, as floats."""
        parts = self.inputs.split([field.length for field in FIELDS], dim=1)
        observations = {field.name: part for field, part in zip(FIELDS, parts, strict=True)}
        if self.previews.shape[1]:
            observations["previews"] = self.by_action(self.previews.float(), 0)
        return observations

    def by_action(self, entries: Tensor, illegal: float) -> Tensor:
        """(games, ACTIONS, ...) from (entries, ...)."""
        spread = entries.new_full((self.size, ACTIONS, *entries.shape[1:]), illegal)
        return spread.index_put_((self.owners, self.actions), entries)

    def by_place(self, logits: Tensor) -> Tensor:
        """(games, MOST_LEGAL) logits, each game's legal actions first."""
        padded = logits.new_full((self.size * MOST_LEGAL,), MASKED)
        return padded.scatter_(0, self.slots, logits).view(self.size, MOST_LEGAL)


def _lay_out(counts: Tensor, entries: int | None) -> tuple[Tensor, Tensor, Tensor]:
    """The starts, owners and slots of games with these counts. Their sum spares a GPU a wait."""
    starts = torch.cat([counts.new_zeros(1), counts.cumsum(0)])
    owners = torch.repeat_interleave(counts, output_size=entries)
    places = torch.arange(len(owners), device=counts.device) - starts.index_select(0, owners)
    return starts, owners, owners * MOST_LEGAL + places
