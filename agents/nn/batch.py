"""A `SparseObservation` as tensors on a device: the input of every torch network."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from tablanette_env.descriptions import GameDescription
from tablanette_env.sparse import SparseObservation

MASKED = -1e8  # the logit of an illegal action


class Batch(NamedTuple):
    inputs: Tensor
    actions: Tensor
    previews: Tensor
    hidden: Tensor
    starts: Tensor
    owners: Tensor  # (entries,) int64: the game of each
    slots: Tensor  # (entries,) int64: its place in `by_place`, flattened
    game: GameDescription

    @property
    def size(self) -> int:
        return len(self.inputs)

    @classmethod
    def of(cls, game: GameDescription, seen: SparseObservation, device: torch.device) -> "Batch":
        inputs, starts, actions, previews, hidden = (
            torch.from_numpy(part).to(device) for part in seen
        )
        return cls(
            inputs, actions, previews, hidden, *_lay_out(game, starts.diff(), len(seen.actions))
        )

    @classmethod
    def from_observations(
        cls, game: GameDescription, observations: Mapping[str, Tensor], masks: Tensor
    ) -> "Batch":
        """From the environment's form, with (games, actions) bool masks."""
        inputs = torch.cat([observations[field.name].float() for field in game.fields], dim=1)
        owners, actions = masks.nonzero(as_tuple=True)
        previews = actions.new_empty((len(actions), 0))
        if "previews" in observations:
            previews = observations["previews"][owners, actions]
        layout = _lay_out(game, masks.sum(dim=1), len(actions))
        return cls(inputs, actions, previews.byte(), inputs[:, :0], *layout)

    @classmethod
    def join(cls, batches: Sequence["Batch"]) -> "Batch":
        inputs, actions, previews, hidden = map(torch.cat, list(zip(*batches, strict=True))[:4])
        counts = torch.cat([batch.starts.diff() for batch in batches])
        return cls(
            inputs, actions, previews, hidden, *_lay_out(batches[0].game, counts, len(actions))
        )

    def pick(self, games: Tensor) -> "Batch":
        firsts = self.starts.index_select(0, games)
        layout = _lay_out(self.game, self.starts.index_select(0, games + 1) - firsts, None)
        _, owners, slots, game = layout
        entries = firsts.index_select(0, owners) + slots % game.max_legal_actions
        return Batch(
            self.inputs.index_select(0, games),
            self.actions.index_select(0, entries),
            self.previews.index_select(0, entries),
            self.hidden.index_select(0, games),
            *layout,
        )

    def observations(self) -> dict[str, Tensor]:
        """The environment's form again, as floats."""
        parts = self.inputs.split([field.length for field in self.game.fields], dim=1)
        observations = {f.name: part for f, part in zip(self.game.fields, parts, strict=True)}
        if self.previews.shape[1]:
            observations["previews"] = self.by_action(self.previews.float(), 0)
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
