"""What a player sees of a state, as OpenSpiel's tensors and strings.

The observation tensor is the environment's observation. The information state tensor adds each
move's kind played and kinds captured. The information state string has every event in order, with ?
for a card that was dealt to another seat.
"""

import math

import numpy as np

from ...game.cards import CARD, from_set
from ...game.descriptions import describe
from ...game.record import FIRST
from ...game.rules import Rules
from ...observations.arrays import observe_games
from .log import in_any_order, spell
from .state import State
from .tensor import tensor_writer

_CARD_FIELDS = ("hand", "table", "seen", "playing", "taking", "bottom")


class Observer:
    """The tensor is the environment's observation, flat. With recall, the deal's moves follow."""

    def __init__(self, rules: Rules, previews: bool, recall: bool) -> None:
        game = describe(rules)
        self._rules = rules
        self._game = game
        self._previews = previews
        self._recall = recall
        shapes: dict[str, tuple[int, ...]] = {field.name: (field.length,) for field in game.fields}
        shapes |= {"previews": (len(game.actions), game.preview_size)} if previews else {}
        shapes |= (
            dict.fromkeys(("played", "captured"), (game.deal_length, len(game.kinds)))
            if recall
            else {}
        )
        ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes.items(), np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shape) for (name, shape), part in parts}

    def set_from(self, state: State, player: int) -> None:
        self.tensor.fill(0)
        if not state.course.is_open:
            return
        seen = tensor_writer(self._game, self._previews).as_array(state.games, player)
        self.tensor[: len(seen)] = seen
        game = state.games[0]
        kind_of = self._game.kind_of
        for number in range(game["moves_made"]) if self._recall else ():
            self.dict["played"][number, kind_of[CARD[int(game["played"][number])]]] = 1
            for card in from_set(game["captured"][number]):
                self.dict["captured"][number, kind_of[card]] += 1

    def string_from(self, state: State, player: int) -> str:
        if self._recall or not state.course.is_open:
            log = state.course.log
            if self._rules.is_short:  # or a tabular method would keep a row for each order
                log = in_any_order(log, self._rules.show_bottom)
            return f"p{player}: {spell(self._game, log, player)}"
        buffer = observe_games(
            self._game, state.games, FIRST, np.array([player], np.int64), previews=False
        )
        parts = [f"p{player}"]
        for name, (values,) in buffer.observations(self._game).items():
            words = (
                np.repeat(self._game.kinds, values) if name in _CARD_FIELDS else map(str, values)
            )
            parts.append(" ".join([name, *words]))
        return "; ".join(parts)
