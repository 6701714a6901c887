"""Warns once of forfeits, whose usual cause is code that drops the mask."""

import warnings

_STEPS_OF_A_CHECKER = 12  # SB3's `check_env` takes 11, and Gymnasium's fewer


class ForfeitWarning:
    def __init__(self, is_wanted: bool) -> None:
        self._is_wanted = is_wanted
        self._forfeits = 0
        self._allowed = 0

    def allow_for_a_checker(self) -> None:
        """`check_env` ignores the mask on purpose. Unlike a learner, it resets in mid-episode."""
        self._allowed = _STEPS_OF_A_CHECKER

    def note_forfeit(self, forfeit_return: float) -> None:
        self._forfeits += 1
        if self._is_wanted and self._forfeits > self._allowed:
            self._is_wanted = False
            warnings.warn(
                "An action that the mask does not allow has forfeited an episode, with a return "
                f'of {forfeit_return:g}. Choose among info["action_mask"]. In Stable-Baselines3, '
                "use MaskablePPO, MaskableEvalCallback and evaluate_policy from sb3_contrib: the "
                "plain ones drop the mask. strict=True raises instead, and setting forfeit_return "
                "turns this warning off.",
                stacklevel=1,
            )
