"""Plays a recurrent network, with a hidden state for each game and seat.

Where it has not followed the play, it replays the seat's earlier turns of the deal.
"""

from typing import TYPE_CHECKING

import numpy as np

from tablanette_env import Games, TablanetteError
from tablanette_env.batch.memories import Memories
from tablanette_env.game.descriptions import GameDescription
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import Observation, ObservationOptions
from tablanette_env.observations.sparse import SparseObservation, observe

from ..io.tensor_file import Tensors
from ..nn.config import NEEDS_MEMORY, REMEMBERS_MATCH, NetworkConfig
from ..search.distribution import LegalLogits
from ..search.history import own_turns
from .direct_policy import by_action
from .network_policy import WeightsPolicy

if TYPE_CHECKING:
    from ..nn.networks import Network

_REPLAYED_AT_ONCE = 16_384  # positions, which bounds the memory of a replay


class RecurrentPolicy(WeightsPolicy):
    """It plays `network` itself, with whatever weights that has by then."""

    _network: "Network"

    def __init__(self, network: "Network") -> None:
        super().__init__(network.game, network.config, network.options, network.weights(), network)
        self.memory_size = network.memory_size
        self.__name__ = type(getattr(network, "own", network)).__name__

    @property
    def remembers_match(self) -> bool:
        return self._network.lasts_a_match

    def __call__(self, observations: Observation, masks: Array) -> Array:
        raise TablanetteError(NEEDS_MEMORY)

    def in_games(
        self, games: Games, where: Array, memories: Memories | None = None
    ) -> tuple[Array, Array]:
        seen, logits, _ = self._run(games, where, memories)
        return by_action(self._game, seen, logits)

    def legal_logits(self, games: Games) -> LegalLogits:
        seen, logits, _ = self._run(games, games.indices, None)
        return LegalLogits(seen.starts, seen.actions, logits)

    def values_in(self, games: Games) -> Array | None:
        values = self._run(games, games.indices, None)[2]
        return values if self._network.has_values else None

    def _run(
        self, games: Games, where: Array, memories: Memories | None
    ) -> tuple[SparseObservation, Array, Array]:
        """The observation, (entries,) logits and (games,) values."""
        import torch

        from ..nn.dense import evaluating

        network = self._network
        seen = self._observe(games, where)
        memories = memories or Memories(len(games), games.rules.players)
        memories.make_room(self.memory_size)
        recalled = memories.recall(games, where, self.memory_size, self.remembers_match)
        states = recalled.states.copy()
        behind = np.flatnonzero(recalled.is_behind)
        with torch.no_grad(), evaluating(network):
            for rows in _in_parts(behind, games.moves_made[where[behind]]):
                states[rows] = self._replay(games.fork(where[rows]), states[rows])
            is_due = recalled.is_due & ~recalled.is_behind
            batch = network.with_memory(network.batch_of(seen), states, is_due)
            logits, values = network(batch)
        assert batch.memory is not None
        memories.keep(games, where, recalled, batch.memory.cpu().numpy())
        return seen, logits.cpu().numpy(), values.cpu().numpy()

    def _replay(self, games: Games, states: Array) -> Array:
        """These states, after each turn of the seats to move. All have made as many moves."""
        import torch

        network = self._network
        turns = own_turns(games)
        options = self.options._replace(previews=False)  # the memory reads no action's row
        read = network.read(network.batch_of(observe(turns, turns.indices, options, self._game)))
        memory = torch.from_numpy(states).to(read.device)
        for turn in read.unflatten(0, (len(games), -1)).unbind(dim=1):
            memory = network.remember(turn, memory)
        return memory.cpu().numpy()


def _in_parts(rows: Array, moves_made: Array) -> list[Array]:
    parts = []
    for made in np.unique(moves_made).tolist():
        alike = rows[moves_made == made]
        parts += np.array_split(alike, -(-len(alike) * (made + 1) // _REPLAYED_AT_ONCE))
    return parts


def policy_of(
    game: GameDescription,
    config: NetworkConfig,
    options: ObservationOptions,
    weights: Tensors,
    network: "Network | None" = None,
) -> WeightsPolicy:
    """As `WeightsPolicy`, for weights that may be a recurrent network's."""
    if REMEMBERS_MATCH not in weights:
        return WeightsPolicy(game, config, options, weights, network)
    from ..nn.building import rebuild_network

    return RecurrentPolicy(network or rebuild_network(config, options, game, weights))
