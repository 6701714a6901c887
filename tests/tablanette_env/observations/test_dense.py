"""The options lookahead, history and flat, in every form of the environment."""

from itertools import product

import gymnasium
import numpy as np
import pytest
from marks import partly_slow
from playing import (
    TABLANETTE,
    TABLES,
    TABLIC,
    assert_same,
    label,
    positions,
    random_actions,
    trailed,
)

import agents
import tablanette_env as te
from tablanette_env.envs import pettingzoo
from tablanette_env.envs.spaces import observation_space
from tablanette_env.game.descriptions import describe
from tablanette_env.observations import sparse
from tablanette_env.observations.arrays import ObservationOptions, row_of
from tablanette_env.observations.flat import flat_layout, flat_size

EXTRAS = {"lookahead": True, "history": True}
FORMS = [EXTRAS, EXTRAS | {"flat": True}]
GAME = describe(TABLIC)


@pytest.mark.parametrize("rules", partly_slow(TABLES, quick=[0, 4]), ids=label)
def test_no_option_shows_a_hidden_card(rules):
    for step, games in enumerate(positions(rules, 3)):
        for seats, form in product([None, step % rules.players], FORMS):
            other = games.copy()
            other.determinize(seats, seed=step)
            assert_same(other.observe(seats, **form), games.observe(seats, **form))


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_the_sparse_form_agrees_with_the_dense(rules):
    game, options = describe(rules), ObservationOptions(True, True, True)
    for games in positions(rules):
        where = np.flatnonzero(~games.deal_over)
        dense, masks = games.observe(where=where, **EXTRAS)
        assert (dense["lookahead"].any(axis=2) == masks).all()
        for pair in zip(
            sparse.from_dense(game, dense, masks, options),
            sparse.observe(games, where, options),
            strict=True,
        ):
            assert_same(*pair)


def test_a_seat_that_is_not_to_move_has_no_lookahead():
    for games in positions(TABLIC):
        ahead = games.observe(1, lookahead=True)[0]["lookahead"]
        assert (ahead.any(axis=(1, 2)) == (games.to_move == 1)).all()


def by_kind(cards):
    return np.bincount([card.kind for card in cards], minlength=15).tolist()


@pytest.mark.parametrize(
    "deal",
    [
        *(te.Deal(rules, seed=3) for rules in TABLES),
        te.Deal.from_position(TABLES[1], ["AS", "2S 5H", "KS 9C"], "3D 4H 9D"),  # within a round
    ],
    ids=lambda deal: label(deal.rules),
)
def test_the_history_is_the_moves_that_were_made(deal):
    players, made, rng = deal.rules.players, [], np.random.default_rng(0)
    while not deal.is_over:
        move = deal.random_move(rng)
        made.append((move, deal.to_move, deal.table))
        deal.play(move)
        viewer, expected = len(made) % players, np.zeros((48, 35), np.uint8)
        for row, (move, seat, table) in zip(expected, made, strict=False):
            row[0], row[1 + (seat - viewer) % players] = 1 + move.card.kind, 1
            row[5:] = by_kind(move.captured) + by_kind(table)
        seen = te.Games.from_deals([deal]).observe(viewer, history=True)[0]
        assert_same(seen["history"][0], expected)


@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE, TABLES[-1]], ids=label)
@pytest.mark.parametrize("flat", [False, True])
def test_the_spaces_hold_on_the_largest_tables(rules, flat):
    games = te.Games.from_deals([trailed(rules, moves, moves) for moves in range(48)])
    space = observation_space(describe(rules), ObservationOptions(True, True, True, flat=flat))
    seen = games.observe(flat=flat, **EXTRAS)[0]
    assert all(row_of(seen, row) in space for row in range(len(games)))


def test_the_flat_form_has_each_part_in_its_place():
    games = next(games for games in positions(TABLIC) if games.moves_made.min() > 20)
    (seen, masks), flat = games.observe(**EXTRAS), games.observe(flat=True, **EXTRAS)[0]
    layout = flat_layout(GAME, ObservationOptions(True, True, True))
    parts = flat.view([(name, np.float32, shape) for name, shape in layout.items()])[:, 0]
    assert (parts["hand"].sum(axis=2) == seen["hand"]).all()
    assert (parts["previews"][..., 0] == masks).all()
    assert (parts["history"][..., :15] @ np.arange(1, 16) == seen["history"][..., 0]).all()
    position = seen["lookahead"][np.arange(8), masks.argmax(axis=1), 124:]
    assert set(np.nonzero(position < -1e-6)[1]) == {154}
    position[:, 154] += 1
    for part, expected in {
        "piles": seen["piles"] / 52,
        "moves": np.tanh(seen["lookahead"][..., :124]),
        "position": np.tanh(position),
    }.items():
        np.testing.assert_allclose(parts[part], expected, atol=1e-6)
    np.testing.assert_allclose(
        parts["previews"][..., 1], np.tanh(seen["previews"][..., 16] / 4), 1e-6
    )


def test_a_flat_size_tells_the_options():
    every = [ObservationOptions(*switches) for switches in product([False, True], repeat=3)]
    assert len({flat_size(GAME, options) for options in every}) == 8


@pytest.mark.parametrize(
    "form", [*FORMS, {"flat": True, "previews": False}, EXTRAS | {"dtype": "float32"}], ids=str
)
def test_every_environment_shows_the_same(form):
    single, rng = gymnasium.make("Tablic-v0", **form), np.random.default_rng(0)
    vector = gymnasium.make_vec("Tablic-v0", 2, autoreset_mode="same_step", **form)
    sb3 = agents.make_vec_env("Tablic-v0", 2, seed=0, **form)
    seen, batch, for_sb3 = single.reset(seed=0)[0], vector.reset(seed=0)[0], sb3.reset()
    endings = 0
    while endings < 2:
        assert seen in single.observation_space
        assert batch in vector.observation_space
        assert_same(row_of(batch, 0), seen)
        assert_same(for_sb3, batch)
        actions = random_actions(rng, sb3.action_masks())
        seen, _, ended, _, _ = single.step(actions[0])
        batch, *_, info = vector.step(actions)
        for_sb3, *_, infos = sb3.step(actions)
        if ended:
            assert seen in single.observation_space
            assert_same(info["final_obs"][0], seen)
            assert_same(infos[0]["terminal_observation"], seen)
            seen, endings = single.reset()[0], endings + 1


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_pettingzoo_and_turn_show_what_games_show(form):
    env, games = pettingzoo.env(players=3, **form), te.Games(TABLES[1], seed=0)
    env.reset(seed=0)
    rng, made, kept = np.random.default_rng(0), True, []
    while not games.deal_over[0]:
        for seat, agent in enumerate(env.agents):
            shown = env.observe(agent)
            assert shown in env.observation_space(agent)
            kept.append((shown["observation"], row_of(games.observe(seat, **form)[0], 0)))
        if made:
            turn = te.Turn(games.view(0, games.to_move[0]), **form)
        kept.append((turn.observation, row_of(games.observe(**form)[0], 0)))
        action = random_actions(rng, turn.mask)
        env.step(action)
        turn.step(action)
        made = games.step([action])[0]
    for pair in kept:  # only now, so that an array which is written again would show
        assert_same(*pair)


@pytest.mark.parametrize("option", ["lookahead", "history", "flat"])
def test_a_bad_option_is_refused(option):
    games, bad = te.Games(TABLIC), {option: "yes"}
    for make in (
        lambda: games.observe(**bad),
        lambda: te.Turn(games.view(0, 0), **bad),
        lambda: gymnasium.make("Tablic-v0", **bad),
        lambda: pettingzoo.env(**bad),
    ):
        with pytest.raises(te.TablanetteError, match=f"{option} must be True or False"):
            make()


@pytest.mark.parametrize("form", [{"lookahead": True}, EXTRAS | {"flat": True}], ids=str)
def test_the_memory_limit_counts_the_options(form, monkeypatch):
    monkeypatch.setattr("tablanette_env.system.memory.memory_limit", lambda: 2_000_000)
    games = te.Games(TABLIC, 100)
    games.observe()
    gymnasium.make_vec("Tablic-v0", 100)
    for make in lambda: games.observe(**form), lambda: gymnasium.make_vec("Tablic-v0", 100, **form):
        with pytest.raises(te.TablanetteError, match="100 games would need"):
            make()
