"""Makes a `Sight`, from games or from the environment's observations."""

import numpy as np

from tablanette_env import Games, TablanetteError
from tablanette_env.engine.actions import ACTIONS
from tablanette_env.engine.cardsets import KINDS
from tablanette_env.engine.layout import FIELDS, PREVIEW
from tablanette_env.engine.state import Array
from tablanette_env.observations import Observation

from .compiled import observing
from .compiled.observing import HIDDEN_HANDS, INPUTS, MOST_LEGAL, Sight

INPUT_SIZE = sum(field.length for field in FIELDS)
HIDDEN_SIZE = HIDDEN_HANDS * KINDS


def look(games: Games, where: Array, previews: bool) -> Sight:
    """What the seats to move see, in games where somebody is to move."""
    size, records = len(where), games._games
    starts, actions = np.empty(size + 1, np.int64), np.empty(size * MOST_LEGAL, np.int64)
    observing.list_actions(records, where, starts, actions)
    actions = actions[: starts[-1]].copy()
    inputs = np.zeros((size, INPUT_SIZE), np.float32)
    rows = np.zeros((len(actions), PREVIEW.itemsize * previews), np.uint8)
    written = np.frombuffer(inputs, INPUTS), np.frombuffer(rows, PREVIEW)
    games._threads.run(observing.describe, (records, where, starts, actions, *written), size)
    return Sight(inputs, starts, actions, rows, np.empty((size, 0), np.float32))


def with_hidden_cards(sight: Sight, games: Games, where: Array) -> Sight:
    hands = np.zeros((len(where), HIDDEN_HANDS, KINDS), np.float32)
    observing.reveal_hidden_hands(games._games, where, hands)
    return sight._replace(hidden=hands.reshape(len(where), HIDDEN_SIZE))


def sight_of(observations: Observation, masks: Array, previews: bool) -> Sight:
    """Shapes are checked here, as kernels check none."""
    inputs = np.concatenate([observations[f.name] for f in FIELDS], axis=1, dtype=np.float32)
    owners, actions = np.nonzero(masks)
    counts = np.bincount(owners, minlength=len(masks))
    rows = observations["previews"][owners, actions] if previews else np.empty((len(actions), 0))
    shapes = inputs.shape, masks.shape, rows.shape[1:]
    expected = (len(masks), INPUT_SIZE), (len(masks), ACTIONS), (PREVIEW.itemsize * previews,)
    if shapes != expected or counts.max(initial=0) > MOST_LEGAL:
        raise TablanetteError("These are not observations and masks of this environment.")
    return Sight(
        np.ascontiguousarray(inputs),
        np.concatenate([[0], counts.cumsum()]),
        np.ascontiguousarray(actions),
        rows.astype(np.uint8, order="C"),
        np.empty((len(masks), 0), np.float32),
    )


def join(sights: list[Sight]) -> Sight:
    inputs, _, actions, previews, hidden = zip(*sights, strict=True)
    firsts = np.cumsum([0, *map(len, actions)])
    starts = [sight.starts[:-1] + first for sight, first in zip(sights, firsts, strict=False)]
    return Sight(*map(np.concatenate, (inputs, [*starts, firsts[-1:]], actions, previews, hidden)))
