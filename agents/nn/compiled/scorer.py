"""The scorer and the all-seeing critic, forwards and backwards, on a tile of games at a time.

`networks.py` defines them; tests hold this to the same outputs and gradients.
"""

from typing import NamedTuple

from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.sharing import NO_ROW, Shares, first_row, next_row
from tablanette_env.observations.sparse import SparseObservation

from .layers import (
    add_gradient,
    add_row,
    add_row_with_relu,
    apply,
    apply_head,
    clear,
    head_back,
    pass_back,
)

TILE = 64  # games

# Where each is in `Net.layers`. The layers that encode the cards come last, from CARDS on.
ENTRY, SCORE, SCORE_HEAD, CONTEXT, VALUE, VALUE_HEAD = range(6)
CRITIC, CRITIC_2, CRITIC_HEAD, CARDS = range(6, 10)


class Net(NamedTuple):
    actions: int  # how many the game has
    kinds: int
    layers: Array  # (n,) LAYER. Without a critic, its three have no inputs.
    weights: Array
    field_scale: Array
    row_scale: Array
    critic_scale: Array


@kernel
def score(
    net: Net,
    seen: SparseObservation,
    games: Array,
    logits: Array,
    values: Array,
    units: Array,
    shares: Shares,
) -> None:
    """Fill (entries,) `logits` and (games,) `values`. `games` counts up from 0; a row is a tile."""
    tile = first_row(shares)
    while tile != NO_ROW:
        picked = games[tile * TILE : (tile + 1) * TILE]
        for entry in range(forward(net, seen, picked, units)):
            logits[seen.starts[picked[0]] + entry] = units[net.layers[SCORE_HEAD].result + entry]
        for row in range(len(picked)):
            values[picked[row]] = units[net.layers[VALUE_HEAD].result + row]
            if seen.hidden.shape[1]:
                values[picked[row]] += units[net.layers[CRITIC_HEAD].result + row]
        tile = next_row(shares, tile)


@compiled
def forward(net: Net, seen: SparseObservation, games: Array, units: Array) -> int:
    """Leave the outputs in the heads' results, and return the number of the games' entries."""
    layers = net.layers
    weights = net.weights
    rows = len(games)
    entries = _lay_in(net, seen, games, units)
    for number in range(CARDS, len(layers)):
        apply(layers[number], rows, weights, units, True)
    apply(layers[VALUE], rows, weights, units, True)
    apply_head(layers[VALUE_HEAD], rows, weights, units)

    apply(layers[CONTEXT], rows, weights, units, False)
    apply(layers[ENTRY], entries, weights, units, False)
    _link(net, seen, games, units, True)
    apply(layers[SCORE], entries, weights, units, True)
    apply_head(layers[SCORE_HEAD], entries, weights, units)

    if seen.hidden.shape[1]:
        for number in range(CRITIC, CRITIC_HEAD):
            apply(layers[number], rows, weights, units, True)
        apply_head(layers[CRITIC_HEAD], rows, weights, units)
    return entries


@compiled
def backward(
    net: Net,
    transposed: Array,
    seen: SparseObservation,
    games: Array,
    entries: int,
    units: Array,
    errors: Array,
    gradient: Array,
) -> None:
    """Add to `gradient`, from the errors in the heads' results."""
    layers = net.layers
    weights = net.weights
    rows = len(games)
    head_back(layers[SCORE_HEAD], entries, weights, units, errors, gradient)
    pass_back(layers[SCORE], entries, transposed, units, errors, False)
    clear(errors, layers[CONTEXT].result, rows * layers[CONTEXT].outputs)
    _link(net, seen, games, errors, False)

    head_back(layers[VALUE_HEAD], rows, weights, units, errors, gradient)
    pass_back(layers[VALUE], rows, transposed, units, errors, False)
    pass_back(layers[CONTEXT], rows, transposed, units, errors, True)
    for number in range(len(layers) - 1, CARDS, -1):
        pass_back(layers[number], rows, transposed, units, errors, False)

    if seen.hidden.shape[1]:
        head_back(layers[CRITIC_HEAD], rows, weights, units, errors, gradient)
        pass_back(layers[CRITIC_2], rows, transposed, units, errors, False)
    for number in range(len(layers)):
        if layers[number].outputs > 1:
            own_rows = entries if number in (ENTRY, SCORE) else rows
            add_gradient(layers[number], own_rows, units, errors, gradient)


@compiled
def _link(net: Net, seen: SparseObservation, games: Array, flat: Array, to_entries: bool) -> None:
    """Add each game's context to its entries, before their ReLU; or else them to the context."""
    width = net.layers[ENTRY].outputs
    entry = net.layers[ENTRY].result
    for row in range(len(games)):
        context = net.layers[CONTEXT].result + row * width
        for _ in range(seen.starts[games[row] + 1] - seen.starts[games[row]]):
            if to_entries:
                add_row_with_relu(flat, context, entry, width)
            else:
                add_row(flat, entry, context, width)
            entry += width


@compiled
def _lay_in(net: Net, seen: SparseObservation, games: Array, units: Array) -> int:
    """Write the first layers' inputs, scaled. An entry's: its action, kind played and preview."""
    cards = net.layers[CARDS]
    entry = net.layers[ENTRY]
    critic = net.layers[CRITIC]
    clear(units, cards.source, len(games) * cards.inputs)
    clear(units, critic.source, len(games) * critic.inputs)
    entries = 0
    for row in range(len(games)):
        game = games[row]
        _scale(seen.inputs[game], net.field_scale, units[cards.source + row * cards.inputs :])
        if seen.hidden.shape[1]:
            inputs = units[critic.source + row * critic.inputs :]
            _scale(seen.inputs[game], net.critic_scale, inputs)
            visible = len(net.field_scale)
            _scale(seen.hidden[game], net.critic_scale[visible:], inputs[visible:])
        for number in range(seen.starts[game], seen.starts[game + 1]):
            at = entry.source + entries * entry.inputs
            entries += 1
            clear(units, at, entry.inputs)
            units[at + seen.actions[number]] = 1
            if seen.previews.shape[1]:
                preview = seen.previews[number]
                if 1 <= preview[0] <= net.kinds:
                    units[at + net.actions + preview[0] - 1] = 1
                _scale(preview[1:], net.row_scale[1:], units[at + net.actions + net.kinds :])
    return entries


@compiled
def _scale(values: Array, factors: Array, scaled: Array) -> None:
    for place in range(len(values)):
        scaled[place] = values[place] * factors[place]
