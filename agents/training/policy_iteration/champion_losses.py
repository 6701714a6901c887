"""The champion's losses in torch, one for each sample that the compiled rollouts collect.

The arguments are those samples' fields. Each has a compiled twin, in
`compiled/champion_gradients.py`.
"""

import torch
from torch import Tensor

from ...nn.champion import ChampionNetwork
from ...players.champion.compiled.belief import BELIEF_SCALE, MAX_LOG_WEIGHT
from ...players.champion.compiled.state import BELIEF_SIZE

_HAND_SIZES = 7  # from no cards to six


def policy(network: ChampionNetwork, state: Tensor, moves: Tensor, advantage: Tensor) -> Tensor:
    owners = torch.arange(2 * len(state), device=state.device) // 2
    q_values = network.q_values(state, moves.flatten(0, 1), owners)[0].view(-1, 2)
    return (q_values[:, 0] - q_values[:, 1] - advantage).square() / 2


def value(network: ChampionNetwork, sides: int, inputs: Tensor, targets: Tensor) -> Tensor:
    return (network.critic_values(inputs) - targets)[:, :sides].square().sum(1) / 2


def belief(network: ChampionNetwork, inputs: Tensor, copies: Tensor) -> Tensor:
    """The true hand's negative log-likelihood, suits aside.

    Each kind gives a polynomial whose term c weighs c copies of it. Term n of their product weighs
    all hands of n cards.
    """
    unbounded = inputs[:, :BELIEF_SIZE] / BELIEF_SCALE + network.belief_change(inputs)
    bounded = unbounded + (unbounded.clamp(-MAX_LOG_WEIGHT, MAX_LOG_WEIGHT) - unbounded).detach()
    outward = unbounded.detach() * (unbounded.abs() >= MAX_LOG_WEIGHT)
    bounded.register_hook(lambda slope: slope * (slope * outward >= 0))  # only a pull back counts

    pool, hand = copies.long().unbind(1)
    count = torch.arange(_HAND_SIZES, device=inputs.device)
    first, further = bounded.view(len(bounded), 2, -1, 1).unbind(1)
    left = pool[..., None] - count  # the factorial of one below 0 is infinite, so its term is 0
    log_ways = (pool[..., None] + 1).lgamma() - (count + 1).lgamma() - (left + 1).lgamma()
    log_terms = log_ways + first * (count > 0) + further * (count - 1).relu()
    lag = count - count[:, None]
    convolutions = log_terms.exp()[..., lag.relu()] * (lag >= 0)
    product = (count == 0).float().expand(len(inputs), -1)
    for kind in convolutions.unbind(1):
        product = (product[..., None] * kind).sum(1)
    total = product.gather(1, hand.sum(1, keepdim=True)).flatten()
    return total.log() - log_terms.gather(2, hand[..., None]).sum((1, 2))
