"""A moment of each kind of work, which compiles the kernels for the types that they are given."""

import importlib.util
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium

import tablanette_env as te

from ..analysis.review import review
from ..arena.blocks import ArenaConfig, Block, play_block
from ..arena.evaluation import evaluate
from ..players.best_response import BestResponse
from ..players.champion.players import ChampionNet
from ..players.loading import load
from ..players.search.threats import Threats
from .runs import train

_RULES = te.Rules.preset("tablic")
_ENV_OPTIONS: list[dict[str, Any]] = [
    {"strict": True},
    {"lookahead": True, "history": True, "flat": True},
]
_SHORT_RUN = {"total_steps": 1, "threads": 2, "validation.deals": 2}
_ONE_BATCH = {"policy_iteration.envs": 32}
_IN_TORCH = {
    "policy_iteration.compiled": False,
    "policy_iteration.learn_belief": False,
    "policy_iteration.endings": 0,
}


def _env() -> None:
    for options in _ENV_OPTIONS:
        single = gymnasium.make("Tablic-v0", **options)
        single.step(single.reset(seed=0)[1]["action_mask"].argmax())
        batch = gymnasium.make_vec("Tablic-v0", 512, threads=2, **options)
        batch.step(batch.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    games = te.Games(_RULES, 2, seed=0)
    games.determinize(seed=0)
    games.step(games.observe()[1].argmax(axis=1))
    match = te.Match(_RULES, seed=0)
    view = games.view(0, 1)
    view.preview(view.random_move(0))
    te.Turn(view).actions(view.legal_moves()[-1])
    view.sample_deal(0)
    match.play(match.deal.legal_moves()[0])
    while match.deal.stock_size:  # up to a table with too many captures to list
        match.play(te.Move(match.deal.hand(match.deal.to_move or 0)[0]))
    match.deal.random_move(0)
    _ = games.match_over, games.deal_with_hidden_cards(0)
    if importlib.util.find_spec("pettingzoo"):
        from tablanette_env.pettingzoo import env

        (table := env()).reset(seed=0)
        table.step(table.last()[0]["action_mask"].argmax())


def _search() -> None:
    players = load("search,worlds=2"), load("ismcts,iterations=2")
    play_block(ArenaConfig(_RULES, 0, "validation", False, 0), Block(0, 1, 0, 1), *players)
    view = te.Deal(_RULES, seed=0).view(0)
    Threats(view)


def _champion() -> None:
    review("champion-net", "counter", deals=1, samples=16)
    evaluate("champion,work=100", "counter", deals=1)
    evaluate(BestResponse(load("greedy"), samples=4), "greedy", deals=1)
    ChampionNet().belief([te.Deal(_RULES, seed=0).view(0)])


def _train(*runs: tuple[str, dict[str, Any]]) -> None:
    for config, settings in runs:
        with tempfile.TemporaryDirectory() as folder:
            train(config, _SHORT_RUN | settings, out=folder, progress=False)


# The longest come first, so that the workers finish together.
PARTS: dict[str, Callable[[], None]] = {
    "policy-iteration": partial(
        _train,
        ("champion", {"total_steps": 4000, "practice.mimic_share": 0.9}),
        ("quickstart", _ONE_BATCH),
        ("quickstart", _ONE_BATCH | {"policy_iteration.solver": True}),
        ("quickstart", _ONE_BATCH | _IN_TORCH),
    ),
    "env": _env,
    "search": _search,
    "ppo": partial(_train, ("quick", {"env.opponent": "self", "critic.all_seeing": True})),
    "champion": _champion,
}
