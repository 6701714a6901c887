"""The champion's losses in torch, one for each sample that the compiled rollouts collect.

The arguments are those samples' fields. The first three have a compiled twin, in
`compiled/champion_gradients.py`.
"""

import torch
from torch import Tensor

from ...nn.batch import MASKED
from ...nn.champion import ChampionNetwork
from ...players.champion.compiled.belief import BELIEF_SCALE, MAX_LOG_WEIGHT
from ...players.champion.compiled.state import BELIEF_SIZE

_HAND_SIZES = 7  # from no cards to six
_TEMPERATURE = 0.7  # in scaled points


def policy(network: ChampionNetwork, state: Tensor, moves: Tensor, advantage: Tensor) -> Tensor:
    q_values = network.rollout_q_values(state, moves.flatten(0, 1), _owners(moves))[0].view(-1, 2)
    return (q_values[:, 0] - q_values[:, 1] - advantage.float()).square() / 2


def value(network: ChampionNetwork, sides: int, inputs: Tensor, targets: Tensor) -> Tensor:
    return (network.critic_values(inputs) - targets.float())[:, :sides].square().sum(1) / 2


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


def ending(network: ChampionNetwork, state: Tensor, moves: Tensor, regrets: Tensor) -> Tensor:
    """The softmax policy's expected regret, plus its cross-entropy from that of the exact values.

    This spends the network on which move is best, and beats a squared error on every value.
    """
    log_policy = _log_softmax(_ending_q_values(network, state, moves), regrets >= 0)
    exact = _log_softmax(-regrets, regrets >= 0).exp()
    return (log_policy.exp() * regrets - exact * log_policy).sum(1)


@torch.no_grad()
def ending_regret(
    network: ChampionNetwork, state: Tensor, moves: Tensor, regrets: Tensor
) -> Tensor:
    """That of the move which it likes best."""
    q_values = _ending_q_values(network, state, moves).masked_fill(regrets < 0, -torch.inf)
    return regrets.gather(1, q_values.argmax(1, keepdim=True))


def _ending_q_values(network: ChampionNetwork, state: Tensor, moves: Tensor) -> Tensor:
    inputs = state, moves.flatten(0, 1), _owners(moves)
    with torch.no_grad():
        q_values = network.rollout_q_values(*inputs)[0].float()
    return (q_values + network.corrections(*inputs)).view(moves.shape[:2])


def _log_softmax(values: Tensor, is_move: Tensor) -> Tensor:
    return (values / _TEMPERATURE).masked_fill(~is_move, MASKED).log_softmax(1)


def _owners(moves: Tensor) -> Tensor:
    """The state of each row, once (states, moves, features) `moves` are flattened."""
    return torch.arange(moves.shape[0] * moves.shape[1], device=moves.device) // moves.shape[1]
