import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import agents
import tablanette_env as te
from tablanette_env.envs.pettingzoo import env

TABLES = [(game, players) for game in ("tablic", "tablanette") for players in (2, 3, 4)]


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice about observations that are dicts
@pytest.mark.parametrize(("game", "players"), TABLES)
def test_pettingzoos_own_tests_pass(game, players):
    api_test(env(game, players), num_cycles=100)
    api_test(env(game, players, episode="match", target=30, reward="win", previews=False), 1000)
    seed_test(lambda: env(game, players), num_cycles=100)


@pytest.mark.parametrize(("game", "players"), TABLES)
def test_it_plays_the_batched_cores_match_and_pays_its_margins(game, players):
    table, rng = env(game, players, episode="match", target=30), np.random.default_rng(0)
    table.reset(seed=5)
    games, paid = te.Games(table.rules, 1, seed=5), np.zeros(players)
    for agent in table.agent_iter():
        seen, reward, terminated, _, _ = table.last()
        paid[int(agent[-1])] += reward
        if terminated:
            assert games.match_over[0]
            assert not seen["action_mask"].any()
            table.step(None)
            continue
        assert agent == f"player_{games.to_move[0]}"
        for seat in range(players):
            seen, (expected, masks) = table.observe(f"player_{seat}"), games.observe(seat)
            assert np.array_equal(seen["action_mask"], masks[0])
            assert all(np.array_equal(seen["observation"][k], v[0]) for k, v in expected.items())
        action = rng.choice(np.flatnonzero(games.observe()[1][0]))
        table.step(action)
        games.step([action])
        games.deal(games.deal_over & ~games.match_over)
    totals, sides = games.totals[0], table.rules.sides
    margins = totals - (totals.sum() - totals) / (sides - 1)
    assert paid.tolist() == [margins[seat % sides] for seat in range(players)]


def test_mistakes_end_as_in_pettingzoos_own_card_games():
    table = env(players=3, illegal_reward=-1)
    for too_early in (lambda: table.step(0), lambda: table.observe("player_0")):
        with pytest.raises(AssertionError, match="reset"):
            too_early()
    with pytest.raises(AttributeError, match="before reset"):
        table.last()
    table.reset(seed=0)
    for outside in (46, -1, None, 1.5, 2**70):
        with pytest.raises(AssertionError, match="not in action space"):
            table.step(outside)
    table.step(np.int32(table.observe("player_0")["action_mask"].argmax()))
    table.step(45)
    assert table.rewards == {"player_0": 0, "player_1": -1, "player_2": 0}
    assert all(table.terminations.values())
    assert all(table.truncations.values())
    last = []
    for _ in table.agent_iter():
        last.append(table.last()[1])
        table.step(None)
    assert last == [0, -1, 0]
    table.reset()
    assert not any(table.terminations.values())
    with pytest.raises(te.TablanetteError, match='Unknown option "opponent"'):
        env(opponent="greedy")


@pytest.mark.parametrize("game", ["tablic", "tablanette", "xeri", "scopa"])
@pytest.mark.parametrize("options", [{}, {"reward": "win"}, {"episode": "match"}], ids=str)
def test_an_illegal_move_brings_the_return_to_that_of_a_forfeit_in_gymnasium(game, options):
    single = gymnasium.make(f"{game.title()}-v0", **options)
    _, info = single.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeited"):
        expected = single.step(info["action_mask"].argmin())[1]

    table = env(game, **options)
    table.reset(seed=0)
    returns = dict.fromkeys(table.agents, 0.0)
    for step in range(21):
        mover = table.agent_selection
        mask = table.observe(mover)["action_mask"]
        table.step(mask.nonzero()[0][-1] if step < 20 else mask.argmin())
        returns = {agent: returns[agent] + reward for agent, reward in table.rewards.items()}
    assert returns[mover] == expected


def test_a_deck_a_view_and_a_picture(capsys):
    table = env(render_mode="ansi")
    table.reset(options={"deck": te.PACK})
    deal = te.Deal(table.rules, deck=te.PACK)
    assert table.view("player_0").hand == deal.hand(0)
    assert agents.load("greedy").choose(table.view("player_0")) in deal.legal_moves()
    assert "you are seat 0" in table.render()
    watched = env(render_mode="human")
    watched.reset(options={"deck": te.PACK})
    watched.step(watched.last()[0]["action_mask"].argmax())
    assert "you are seat 1" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize(
    ("extra", "module"), [("pettingzoo", "pettingzoo"), ("openspiel", "pyspiel")]
)
def test_without_its_library_an_adapter_names_the_install_command(extra, module):
    code = f"import sys; sys.modules['{module}'] = None; import agents, tablanette_env.{extra}"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert f'pip install ".[{extra}]"' in done.stderr


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_by_itself(duplicate):
    def play(table):
        seen = []
        for _ in table.agent_iter():
            observed, reward, ended, *_ = table.last()
            seen.append((observed["observation"]["previews"].tobytes(), reward))
            table.step(None if ended else observed["action_mask"].nonzero()[0][-1])
        return seen

    (table := env()).reset(seed=0)
    table.step(table.last()[0]["action_mask"].argmax())
    assert play(duplicate(table)) == play(table)
