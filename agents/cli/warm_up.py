"""A moment of each kind of work, which compiles the kernels for the types that they are given."""

import importlib.util
import tempfile
from collections.abc import Callable
from typing import Any

import gymnasium

import tablanette_env as te

from ..analysis.review import review
from ..arena.blocks import ArenaConfig, Block, play_block
from ..arena.evaluation import evaluate
from ..arena.exact import evaluate_exactly
from ..players.best_response import BestResponse
from ..players.loading import load
from ..players.shipped import shipped_critic
from ..players.whole_moves import WholeMoveAgent
from ..search.distribution import as_played
from ..search.threats import Threats
from ..training.datasets.collection import collect
from ..training.train import train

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


def _env(rules: te.Rules) -> None:
    name = f"{rules.game.capitalize()}-v0"
    for options in _ENV_OPTIONS:
        single = gymnasium.make(name, **rules.house_rules, **options)
        single.step(single.reset(seed=0)[1]["action_mask"].argmax())
        batch = gymnasium.make_vec(name, 512, threads=2, **rules.house_rules, **options)
        batch.step(batch.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    games = te.Games(rules, 2, seed=0)
    games.determinize(seed=0)
    games.step(games.observe()[1].argmax(axis=1))
    match = te.Match(rules, seed=0)
    view = games.view(0, 1)
    view.preview(view.random_move(0))
    te.Turn(view).actions(view.legal_moves()[-1])
    view.sample_deal(0)
    _ = view.unseen
    list(rules.captures(view.hand[0], view.table))
    match.play(match.deal.legal_moves()[0])
    while match.deal.stock_size and not rules.must_capture:  # up to too many captures to list
        match.play(te.Move(match.deal.hand(match.deal.to_move or 0)[0]))
    match.deal.random_move(0)
    _ = games.match_over, games.deal_with_hidden_cards(0)
    if importlib.util.find_spec("pettingzoo"):
        from tablanette_env.envs.pettingzoo import env

        (table := env(rules.game, **rules.house_rules)).reset(seed=0)
        table.step(table.last()[0]["action_mask"].argmax())


def _search(rules: te.Rules) -> None:
    players = load("search,worlds=2"), load("ismcts,iterations=2")
    play_block(ArenaConfig(rules, 0, "validation", False, 0), Block(0, 1, 0, 1), *players)
    view = te.Deal(rules, seed=0).view(0)
    Threats(view)
    as_played(load("greedy"), te.Games(rules, 1, seed=0))
    collect("greedy", "self", rules=rules, deals=1, jobs=1)


def _champion(rules: te.Rules) -> None:
    review("champion-net", "counter", rules=rules, deals=1, samples=16)
    evaluate("champion,work=100", "counter", rules=rules, deals=1)
    evaluate("greedy,search=true,work=100", "counter", rules=rules, deals=1)
    evaluate(BestResponse(load("greedy"), samples=4), "greedy", rules=rules, deals=1)
    if shipped_critic(rules):
        WholeMoveAgent().belief([te.Deal(rules, seed=0).view(0)])


def _train(rules: te.Rules, config: str, settings: dict[str, Any]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        table = {"game": rules.game, "rules": rules.house_rules}
        train(config, _SHORT_RUN | settings | table, out=folder, progress=False)


def _policy_iteration(rules: te.Rules) -> None:
    if shipped_critic(rules):
        _train(rules, "quickstart", _ONE_BATCH)
        _train(rules, "quickstart", _ONE_BATCH | {"policy_iteration.solver": True})
    _train(rules, "quickstart", _ONE_BATCH | _IN_TORCH)


def _ppo(rules: te.Rules) -> None:
    _train(rules, "quick", {"env.opponent": "self", "critic.all_seeing": True})


def _exact(_: te.Rules) -> None:
    """Only Tablić has short games."""
    game = "tablic-tiny"
    with tempfile.TemporaryDirectory() as folder:
        solved = load(train("cfr", {"game": game}, out=folder, progress=False))
    evaluate(solved, "greedy", game=game, deals=1)
    evaluate(BestResponse(solved, samples=4), solved, game=game, deals=1)
    evaluate_exactly("counter", solved, game=game)
    review("counter", solved, game=game, deals=1, samples=16)


# The longest come first, so that the workers finish together.
PARTS: dict[str, Callable[[te.Rules], None]] = {
    "policy-iteration": _policy_iteration,
    "env": _env,
    "search": _search,
    "ppo": _ppo,
    "champion": _champion,
    "exact": _exact,
}
