"""Training, the solver and saved models in short games."""

import random

import gymnasium
import pytest
from playing import SHORT_GAMES, TABLIC, label
from referee_relatives import shuffled_deal
from running import ONE_UPDATE, TINY, train_tiny

import agents
import tablanette_env as te
from agents.training.resolve import resolve_config, shipped_configs

_, SMALL, _, ALL_DEALT, TWO_BATCHES, LONGEST, _ = SHORT_GAMES
NARROW = {"threads": 1, "validation.deals": 2, "network.options": {"state": 64, "move": 64}}
RUNS = {
    "quick": TINY | {"env.opponent": "self", "critic.all_seeing": True},
    "quickstart": NARROW | {"policy_iteration.envs": 32, "total_steps": 2000},
    "cards": {"threads": 1, "validation.deals": 2, "policy_iteration.envs": 8, "total_steps": 500},
    "dmc": NARROW | {"dmc.envs": 8, "dmc.n_steps": 32, "dmc.batch_size": 64, "total_steps": 500},
    "clone": NARROW
    | {"teacher": "counter,endgame=true", "clone.deals": 64, "total_steps": 500}
    | {"clone.batch_size": 128, "clone.steps_per_update": 256},
}
pytestmark = [
    pytest.mark.usefixtures("no_pictures"),
    pytest.mark.filterwarnings("ignore:.*other house rules"),
]


@pytest.fixture(scope="module")
def small_run(tmp_path_factory):
    return train_tiny(tmp_path_factory.mktemp("small"), {"game": "tablic-small"}).folder


def test_every_shipped_recipe_takes_a_short_game():
    recipes = {n for n, path in shipped_configs().items() if path.parent.name == "configs"}
    for name in recipes - {"psro"}:
        init = ["init=champion-net"] * (name == "finetune")
        run = resolve_config(name, ["game=tablic-small", *init], trust_code=False)
        assert run.config.full_rules == SMALL and not run.unused, name


@pytest.mark.slow
@pytest.mark.parametrize("config", RUNS)
@pytest.mark.parametrize("rules", [SMALL, ALL_DEALT, LONGEST], ids=label)
def test_every_algorithm_trains_resumes_and_plays_its_own_game(rules, config, tmp_path):
    table = {"game": rules.name} if rules is SMALL else {"rules": rules.house_rules}
    assert not agents.train(config, RUNS[config] | table, out=tmp_path, minutes=ONE_UPDATE).finished
    assert agents.train(resume=tmp_path).finished
    assert agents.evaluate(tmp_path, "random", deals=50).rules == rules


@pytest.mark.parametrize(
    ("config", "setting", "message"),
    [
        ("quickstart", "policy_iteration.endings=2", "endings does nothing .* never dealt"),
        ("quickstart", "policy_iteration.solver=true", "never dealt. Set solver=false"),
        ("clone", "clone.endings=2", "endings does nothing .* never dealt"),
        ("quick", "rules.show_bottom=true", "show_bottom .* never dealt"),
        ("quick", "rules.pack=[AS, AS]", "rules.pack: AS is in the pack twice"),
        ("quick", "rules.batches=2", "too few cards"),
    ],
)
def test_a_setting_that_a_short_game_cannot_have_is_refused(config, setting, message, tmp_path):
    with pytest.raises(te.TablanetteError, match=message):
        agents.train(config, ["game=tablic-small", setting], out=tmp_path)


def test_a_model_plays_its_own_game_unless_another_is_named(small_run, tiny_run):
    def rules_of(*players, **table):
        return agents.evaluate(*players, deals=2, **table).rules

    assert rules_of(small_run, "greedy") == SMALL
    assert rules_of(small_run, "greedy", game="tablic") == TABLIC
    assert rules_of(small_run, "greedy", game="tablic-tiny").name == "tablic-tiny"
    assert rules_of(small_run, "greedy", rules={"batch": 2}).batch_sizes == (2,)
    assert rules_of(tiny_run.folder, small_run, game="tablic-small") == SMALL
    anywhere = agents.load(small_run, any_table=True)
    assert rules_of(anywhere, "greedy", players=3) == te.Rules.preset(players=3)
    with pytest.raises(te.TablanetteError, match="--game tablic or --game tablic-small"):
        rules_of(tiny_run.folder, small_run)


@pytest.mark.parametrize("rules", [SMALL, TWO_BATCHES], ids=label)
def test_a_stock_model_knows_its_short_game(rules, tmp_path):
    from sb3_contrib import MaskablePPO

    env = gymnasium.make("Tablic-v0", **rules.house_rules, flat=True, previews=False)
    model = MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(8)
    model.save(tmp_path / "short.zip")
    agent = agents.load(tmp_path / "short.zip", trust_code=True)
    assert agents.evaluate(agent, "greedy", deals=2).rules == rules


def test_with_undealt_cards_the_solver_leaves_the_move_to_the_agent(tmp_path):
    with pytest.raises(te.TablanetteError, match="only where every card is dealt"):
        agents.solve(te.Deal(SMALL, seed=0).view(0))
    plain, helped = (
        agents.evaluate(name, "greedy", rules=SMALL, deals=50).results[0]
        for name in ("most-cards", "most-cards,endgame=true")
    )
    assert plain.margin == helped.margin
    result = agents.tournament(["greedy", "counter"], rules=SMALL, deals=4, out=tmp_path, jobs=1)
    assert result.results[0].last_batch_loss is None


def minimax(plain):
    if plain.is_over:
        return plain.final_scores()[0] - plain.final_scores()[1]
    values = [minimax(plain.after(*move)) for move in plain.legal_moves()]
    return max(values) if plain.to_move == 0 else min(values)


def test_where_every_card_is_dealt_the_solver_finds_the_referees_value():
    for seed in range(30):
        plain = shuffled_deal(ALL_DEALT, rng := random.Random(seed))
        deal = te.Deal(ALL_DEALT, deck=plain.deck)
        while plain.stock:
            plain.play(*(move := rng.choice(plain.legal_moves())))
            deal.play(te.Move(*move))
        assert agents.solve(deal.view(0)).margin == minimax(plain)


@pytest.mark.parametrize("rules", [SMALL, TWO_BATCHES], ids=label)
def test_a_belief_is_spread_over_the_undealt_cards_too(rules):
    deal = te.Deal(rules, seed=0)
    while deal.stock_size or deal.to_move == 0:
        deal.play(deal.random_move(0))
    view = deal.view(1)
    copies = agents.load("champion-net").belief([view])[0, 0]
    assert copies.sum() == pytest.approx(view.hand_sizes[0])
    assert set(copies.nonzero()[0]) == {card.kind for card in view.unseen}
