"""A stock model is played at the table that it was made for."""

import functools

import gymnasium
import pytest
from marks import partly_slow
from playing import TABLIC
from running import SAMPLES
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import agents
import tablanette_env as te
from agents.players.sb3_training import tables_of
from tablanette_env.game.descriptions import DESCRIPTIONS

OPTIONS = {"players": 4, "must_capture": True, "previews": False}
RULES = te.Rules.preset("tablanette", 4, must_capture=True)
RELEASED = SAMPLES / "sb3" / "tablic-4.zip"  # made on four-player Tablić, and without marks


def model_on(envs):
    policy = "MultiInputPolicy" if hasattr(envs.observation_space, "spaces") else "MlpPolicy"
    arguments = {"n_steps": 2, "batch_size": 2, "n_epochs": 1, "policy_kwargs": {"net_arch": []}}
    return MaskablePPO(policy, envs, seed=0, device="cpu", **arguments)


def through_a_file(model, folder):
    model.save(folder / "model.zip")
    return agents.load(folder / "model.zip", trust_code=True)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make("Tablanette-v0", **OPTIONS),
        lambda: gymnasium.make("Tablanette-v0", flat=True, **OPTIONS),
        lambda: make_vec_env("Tablanette-v0", 2, env_kwargs=OPTIONS),
        lambda: agents.make_vec_env("Tablanette-v0", 2, **OPTIONS),
        lambda: VecNormalize(agents.make_vec_env("Tablanette-v0", 2, **OPTIONS), norm_obs=False),
    ],
    ids=["single", "flat", "dummy", "native", "wrapped"],
)
def test_it_knows_its_whole_rules_and_refuses_another_table(make, tmp_path):
    model = model_on(make())
    untrained = agents.load(model)
    model.learn(2)
    for agent in (untrained, agents.load(model), through_a_file(model, tmp_path)):
        assert agent.policy.rules == RULES
        agent.check_rules(RULES)
        for other in (te.Rules.preset("tablic", 4), te.Rules.preset("tablanette", 2)):
            with pytest.raises(te.TablanetteError, match="was trained for Tablanette, 4 players"):
                agent.check_rules(other)
        with pytest.warns(UserWarning, match="other house rules"):
            agent.check_rules(te.Rules.preset("tablanette", 4))


def test_a_model_that_went_on_at_another_table_belongs_there(tmp_path):
    model_on(agents.make_vec_env("Xeri-v0", 1, previews=False)).save(tmp_path / "first.zip")
    envs = agents.make_vec_env("Xeri-v0", 1, previews=False, players=4)
    model = MaskablePPO.load(tmp_path / "first.zip", envs)
    assert agents.load(model).policy.rules == te.Rules.preset("xeri", 2)
    model.learn(2)
    assert agents.load(model).policy.rules == envs.rules
    assert through_a_file(model, tmp_path).policy.rules == envs.rules


def test_a_model_that_is_given_a_new_space_saves_its_house_rules(tmp_path):
    model_on(gymnasium.make("Tablic-v0", previews=False)).save(tmp_path / "first.zip")
    env = gymnasium.make("Tablanette-v0", **OPTIONS)
    space = {"observation_space": env.observation_space}
    model = MaskablePPO.load(tmp_path / "first.zip", env, custom_objects=space)
    assert through_a_file(model, tmp_path).policy.rules == RULES


def test_a_model_of_several_tables_plays_at_each():
    makers = [functools.partial(gymnasium.make, "Xeri-v0", players=n) for n in (2, 4)]
    agent = agents.load(model_on(DummyVecEnv(makers)).learn(2))
    assert agent.policy.rules is None
    for players in (2, 4):
        agent.check_rules(te.Rules.preset("xeri", players))


@pytest.mark.parametrize("flat", partly_slow([False, True], quick=[0]))
@pytest.mark.parametrize("game", DESCRIPTIONS, ids=lambda game: game.name)
def test_without_marks_every_observation_shows_the_players_and_never_a_wrong_game(game, flat):
    for players in game.batch_sizes:
        options = {"players": players, "previews": False, "flat": flat, **game.house_rules}
        envs = agents.make_vec_env(f"{game.name.title()}-v0", 1, **options)
        del envs.observation_space.tablanette_rules
        model = model_on(envs)
        seen = envs.reset()
        observes = envs.episodes.options
        for _ in range(32):
            tables = tables_of(model, observes, seen).candidates
            assert envs.rules in tables
            assert {table.players for table in tables} == {players}
            seen = envs.step([envs.action_masks()[0].nonzero()[0][-1]])[0]


def test_a_released_zip_loads_with_its_environment_and_refuses_other_players():
    agent = agents.load(RELEASED, trust_code=True)
    assert agent.policy.rules == te.Rules.preset("tablic", 4)  # it last saw a tabla, worth 1
    agent.check_rules(te.Rules.preset("tablic", 4, must_capture=True))
    with pytest.raises(te.TablanetteError, match="Tablić, 4 players, and cannot"):
        agent.check_rules(TABLIC)

    model = MaskablePPO.load(RELEASED, gymnasium.make("Tablic-v0", players=4, previews=False))
    assert agents.load(model.learn(8)).policy.rules == te.Rules.preset("tablic", 4)


def without_marks():
    """Before any sweep, Tablić looks like Tablanette."""
    envs = agents.make_vec_env("Tablic-v0", 1, previews=False, players=4, seat=0)
    del envs.observation_space.tablanette_rules
    return agents.load(model_on(envs).learn(2))


def test_where_the_game_does_not_show_the_players_are_still_checked():
    agent = without_marks()
    assert agent.policy.rules is None
    with pytest.raises(te.TablanetteError, match="4 players or Tablanette, 4 players, and cannot"):
        agent.check_rules(TABLIC)


def test_evaluate_and_collect_play_at_the_models_table(tmp_path):
    model = model_on(gymnasium.make("Tablanette-v0", **OPTIONS))
    for agent in (model, through_a_file(model, tmp_path)):
        assert agents.evaluate(agent, "greedy", deals=2).rules == RULES
        assert agents.collect(agent, deals=2).rules == RULES


def test_evaluate_asks_for_the_table_that_a_model_does_not_show():
    agent = without_marks()
    with pytest.raises(te.TablanetteError, match="--game"):
        agents.evaluate(agent, "greedy", deals=2)
    assert agents.evaluate(agent, "greedy", deals=2, game="tablic", players=4).rules.players == 4


def test_a_stock_models_table_is_read_from_its_file():
    agent = agents.load(SAMPLES / "sb3" / "marked.zip", trust_code=True)
    assert agent.policy.rules == te.Rules.preset("tablanette", 3, must_capture=True)
