"""The games as OpenSpiel describes them."""

from typing import Any

import pyspiel

from ...game.descriptions import GAMES, describe
from ...game.rules import GAME_NAMES, Rules, game_title
from .course import Course
from .observer import Observer
from .state import State

_UNSET = {"pack": "", "batch": 0, "batches": 0}


def _game_type(game: str) -> Any:
    rules = Rules.preset(game)
    kinds = pyspiel.GameType
    return pyspiel.GameType(
        short_name=game,
        long_name=game_title(game),
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=max(describe(rules).batch_sizes),
        min_num_players=rules.players,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification={"previews": True} | parameters_of(rules),
    )


def parameters_of(rules: Rules) -> dict[str, Any]:
    """OpenSpiel has no None. So "" and 0 are the defaults of `pack`, `batch` and `batches`."""
    defaults = GAMES[rules.game].house_rules
    unset = {n: _UNSET[n] for n, value in defaults.items() if value is None or n == "pack"}
    given = {"players": rules.players, **defaults, **unset, **rules.house_rules}
    return {name: value for name, value in given.items() if name != "target"}


class _Game(pyspiel.Game):
    TYPE: Any

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        options = self.TYPE.parameter_specification | (params or {})
        previews = options.pop("previews")
        options |= {name: None for name, unset in _UNSET.items() if options.get(name) == unset}
        rules = Rules.preset(self.TYPE.short_name, **options)
        game = describe(rules)
        info = pyspiel.GameInfo(
            num_distinct_actions=len(game.actions),
            max_chance_outcomes=len(game.kinds),
            num_players=rules.players,
            min_utility=-float(game.highest_score),
            max_utility=float(game.highest_score),
            utility_sum=0.0,
            max_game_length=2 * game.deal_length + len(game.pack),  # `done`, and each card taken
        )
        super().__init__(self.TYPE, info, params or {})
        self.rules = rules
        self.previews = previews
        self.start = Course(rules)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickling would lose the attributes."""
        return _load, (self.TYPE.short_name, self.get_parameters())

    def new_initial_state(self) -> State:
        return State(self)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        if not isinstance(iig_obs_type, pyspiel.IIGObservationType):  # it may hold the parameters
            iig_obs_type, params = (
                pyspiel.IIGObservationType(perfect_recall=False),
                iig_obs_type or params,
            )
        is_own = iig_obs_type.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params or not (is_own and iig_obs_type.public_info):
            raise ValueError(
                "An observer sees the public cards and one hand, and has no parameters."
            )
        return Observer(self.rules, self.previews, iig_obs_type.perfect_recall)


def _load(game: str, parameters: dict[str, Any]) -> _Game:
    """Unpickling this imports the module, and so registers the games."""
    return pyspiel.load_game(game, parameters)


def _class_of(game: str) -> type[_Game]:
    return type(f"{game.title().replace('-', '')}Game", (_Game,), {"TYPE": _game_type(game)})


GAME_CLASSES = tuple(map(_class_of, GAME_NAMES))
