"""Holds a trained player to the table that it was trained for."""

import warnings

from tablanette_env import Rules, TablanetteError


class TableCheck:
    """Refuses another game or number of players, and warns once of other house rules."""

    _has_warned = False

    def __call__(self, name: str, own: Rules, rules: Rules) -> None:
        if (rules.game, rules.players) != (own.game, own.players):
            raise TablanetteError(
                f"{name} was trained for {own}, and cannot play {rules}. Play its own game, "
                f"or train another model with game={rules.game} players={rules.players}."
            )
        if rules != own and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"{name} was trained under other house rules ({own}), and may play these "
                f"({rules}) less well.",
                stacklevel=3,
            )
