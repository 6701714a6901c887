"""Chooses actions by a Q-network, from an environment's observations and masks."""

import torch

from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import Observation
from tablanette_env.observations.sparse import from_dense

from ....nn.batch import MASKED, Batch
from ....nn.networks import Network
from ...envs.lookahead_array import under_belief
from .networks import belief_of


@torch.no_grad()
def q_values_of(network: Network, observations: Observation, masks: Array) -> Array:
    """In the shape of the masks, which are of one game or of a batch."""
    if network.options.lookahead and "lookahead" in observations:
        lookahead = under_belief(observations["lookahead"], belief_of(network))
        observations = observations | {"lookahead": lookahead}
    shape = masks.shape
    if masks.ndim == 1:
        observations = {key: values[None] for key, values in observations.items()}
        masks = masks[None]
    seen = from_dense(network.game, observations, masks, network.options)
    batch = Batch.of(network.game, seen, network.field_scale.device)
    return batch.by_action(network.eval().scores_alone(batch), MASKED).cpu().numpy().reshape(shape)
