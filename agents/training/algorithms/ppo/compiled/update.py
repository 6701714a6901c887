"""PPO for the compiled scorer: sampling, the loss's gradient, and a step of Adam."""

import math
from typing import NamedTuple

import numpy as np

from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.sharing import NO_ROW, Shares, first_row, next_row
from tablanette_env.observations.sparse import SparseObservation

from .....nn.compiled.layers import clear, transpose
from .....nn.compiled.scorer import (
    CARDS,
    CRITIC,
    CRITIC_HEAD,
    ENTRY,
    SCORE_HEAD,
    TILE,
    VALUE_HEAD,
    Net,
    backward,
    forward,
)
from .....nn.compiled.simd import WIDTH, add, broadcast, load, multiply_add, store, total
from ....envs.compiled.advantages import Targets

LOSSES = ("entropy_loss", "policy_gradient_loss", "value_loss", "approx_kl")
_ENTROPY, _POLICY, _VALUE, _KL = range(len(LOSSES))
_TINY = np.float32(1e-30)  # a moment below this becomes 0, as denormal numbers are slow


class Loss(NamedTuple):
    mean: float  # of the minibatch's advantages
    deviation: float
    clip_range: float
    ent_coef: float
    vf_coef: float


class Adam(NamedTuple):
    step_size: float  # the learning rate, corrected for the first moment's start at 0
    correction: float  # divides the root of the second moment, likewise
    beta_1: float
    beta_2: float
    epsilon: float
    max_grad_norm: float


@kernel
def sample(starts: Array, logits: Array, uniforms: Array, places: Array, log_probs: Array) -> None:
    """Draw each game's action, by its uniform number in `uniforms`."""
    for game in range(len(places)):
        own = logits[starts[game] : starts[game + 1]]
        normaliser = _log_sum_exp(own)
        place = 0
        left = uniforms[game] - math.exp(own[0] - normaliser)
        while left >= 0 and place + 1 < len(own):
            place += 1
            left -= math.exp(own[place] - normaliser)
        places[game], log_probs[game] = place, own[place] - normaliser


@kernel
def differentiate(
    net: Net,
    transposed: Array,
    seen: SparseObservation,
    targets: Targets,
    steps: Array,
    loss: Loss,
    gradients: Array,
    metrics: Array,
    scratch: Array,
    shares: Shares,
) -> None:
    """Each row of `gradients` gets the gradient from one part of the minibatch `steps`.

    Its row of (parts, LOSSES) `metrics` is added to. The parts do not depend on the threads.
    """
    units = scratch[: len(scratch) // 2]
    errors = scratch[len(scratch) // 2 :]
    parts = len(gradients)
    part = first_row(shares)
    while part != NO_ROW:
        own = steps[part * len(steps) // parts : (part + 1) * len(steps) // parts]
        clear(gradients[part], 0, len(net.weights))
        for first in range(0, len(own), TILE):
            games = own[first : first + TILE]
            entries = forward(net, seen, games, units)
            _find_errors(net, seen, targets, games, loss, len(steps), units, errors, metrics[part])
            backward(net, transposed, seen, games, entries, units, errors, gradients[part])
        part = next_row(shares, part)


@compiled
def _find_errors(
    net: Net,
    seen: SparseObservation,
    targets: Targets,
    games: Array,
    loss: Loss,
    size: int,
    units: Array,
    errors: Array,
    metrics: Array,
) -> None:
    """The derivative of the loss, a mean over `size` steps, by each logit and value."""
    share = 1 / size
    first = net.layers[SCORE_HEAD].result
    entropies = surrogates = misses = divergences = 0.0
    for row in range(len(games)):
        game = games[row]
        end = first + seen.starts[game + 1] - seen.starts[game]
        normaliser = _log_sum_exp(units[first:end])
        entropy = 0.0
        for at in range(first, end):
            errors[at] = math.exp(units[at] - normaliser)  # for now, the probability
            entropy -= errors[at] * (units[at] - normaliser)

        chosen = first + targets.places[game]
        log_ratio = units[chosen] - normaliser - targets.old_log_probs[game]
        ratio = math.exp(log_ratio)
        advantage = (targets.advantages[game] - loss.mean) / loss.deviation
        low = 1 - loss.clip_range
        high = 1 + loss.clip_range
        clipped = advantage * (low if ratio < low else high if ratio > high else ratio)
        is_clipped = clipped < advantage * ratio
        pull = 0.0 if is_clipped else advantage * ratio
        for at in range(first, end):
            errors[at] *= share * (pull + loss.ent_coef * (units[at] - normaliser + entropy))
        errors[chosen] -= share * pull
        first = end

        at = net.layers[VALUE_HEAD].result + row
        miss = units[at] - targets.returns[game]
        errors[at] = 2 * share * loss.vf_coef * miss
        if seen.hidden.shape[1]:
            at = net.layers[CRITIC_HEAD].result + row
            miss += units[at]
            errors[at] = 2 * share * loss.vf_coef * miss

        entropies += entropy
        surrogates += clipped if is_clipped else pull
        misses += miss * miss
        divergences += ratio - 1 - log_ratio
    metrics[_ENTROPY] -= share * entropies
    metrics[_POLICY] -= share * surrogates
    metrics[_VALUE] += share * misses
    metrics[_KL] += share * divergences


@compiled
def _log_sum_exp(logits: Array) -> float:
    highest = logits[0]
    rest = np.float32(0)
    for logit in logits:
        highest = logit if logit > highest else highest
    for logit in logits:
        rest += math.exp(logit - highest)
    return highest + math.log(rest)


@kernel
def descend(weights: Array, gradients: Array, means: Array, squares: Array, adam: Adam) -> None:
    """Add up the gradient's parts, clip its norm, and take the step of `torch.optim.Adam`."""
    gradient = gradients[0]
    lengths = broadcast(0)
    for at in range(0, len(weights), WIDTH):
        whole = load(gradient, at)
        for part in range(1, len(gradients)):
            whole = add(whole, load(gradients[part], at))
        store(gradient, at, whole)
        lengths = multiply_add(whole, whole, lengths)
    shrink = adam.max_grad_norm / (math.sqrt(total(lengths)) + 1e-6)

    # In float32 throughout, so that the loop is vectorised
    scale = np.float32(1 if shrink > 1 else shrink)
    step_size = np.float32(adam.step_size)
    rate_1 = np.float32(1 - adam.beta_1)
    rate_2 = np.float32(1 - adam.beta_2)
    boost = np.float32(1 / adam.correction)
    epsilon = np.float32(adam.epsilon)
    for at in range(len(weights)):
        slope = gradient[at] * scale
        mean = means[at] + rate_1 * (slope - means[at])
        square = squares[at] + rate_2 * (slope * slope - squares[at])
        means[at] = np.float32(0) if abs(mean) < _TINY else mean
        squares[at] = np.float32(0) if square < _TINY else square
        weights[at] -= step_size * mean / (math.sqrt(square) * boost + epsilon)


@kernel
def transpose_all(net: Net, transposed: Array) -> None:
    """For the layers that errors are passed back through."""
    for number in range(len(net.layers)):
        if net.layers[number].outputs > 1 and number not in (ENTRY, CRITIC, CARDS):
            transpose(net.layers[number], net.weights, transposed)
