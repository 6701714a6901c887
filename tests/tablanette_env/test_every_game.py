"""What holds in every game, at every table."""

import dataclasses
import pickle
import random
import warnings
from collections import Counter

import gymnasium
import numpy as np
import pyspiel
import pytest
import referee
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from playing import (
    EVERY_TABLE,
    SHORT_GAMES,
    assert_same,
    eager_move,
    label,
    positions,
    random_actions,
    random_short_game,
    reachable,
)
from referee_relatives import shuffled_deal

import tablanette_env as te
import tablanette_env.openspiel
from tablanette_env.batch.bots import Bot
from tablanette_env.envs.openspiel.game import parameters_of
from tablanette_env.envs.pettingzoo import env
from tablanette_env.game.descriptions import GAMES, describe

RANDOM_GAMES = [pytest.param(random_short_game(n), marks=pytest.mark.slow) for n in range(12)]
every_table = pytest.mark.parametrize(
    "rules", [*EVERY_TABLE, *SHORT_GAMES, *RANDOM_GAMES], ids=label
)
ALL_OPTIONS = {"lookahead": True, "history": True}


def side_by_side(rules, seed):
    """Yield (deal, the referee's deal) before each move of one random deal, and at its end."""
    plain = shuffled_deal(rules, rng := random.Random(f"{label(rules)} {seed}"))
    deal = te.Deal(rules, deck=plain.deck)
    while not plain.is_over:
        yield deal, plain
        card, captured = eager_move(rng, plain.legal_moves(), plain.table)
        deal.play(te.Move(card, captured))
        plain.play(card, captured)
    yield deal, plain


def turns(rules, deals):
    pairs = (pair for seed in range(deals) for pair in side_by_side(rules, seed))
    return ((deal.view(deal.to_move), plain) for deal, plain in pairs if not plain.is_over)


def agree(rules, seed):
    for deal, plain in side_by_side(rules, seed):
        if plain.is_over:
            assert deal.is_over and deal.scores == plain.final_scores()
            return len(plain.history)
        assert deal.to_move == plain.to_move
        assert set(deal.hand(deal.to_move)) == set(plain.hands[deal.to_move])
        assert list(deal.table) == (
            plain.table if rules.game == "xeri" else sorted(plain.table, key=te.PACK.index)
        )
        found = [plain.effect(move.card, move.captured) for move in deal.legal_moves()]
        assert sorted(found) == sorted({plain.effect(*move) for move in plain.legal_moves()})


@every_table
def test_the_engine_agrees_with_the_referee(rules):
    assert all(agree(rules, seed) for seed in range(8))


def test_it_agrees_with_the_referee_in_random_short_games():
    assert all(agree(random_short_game(seed), seed) for seed in range(100, 300))


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_it_agrees_with_the_referee_over_100_000_turns(game):
    tables = [rules for rules in EVERY_TABLE if rules.game == game]
    tables.append(te.Rules.preset(game, leftovers="dealer"))
    done = seed = 0
    while done < 100_000:
        done, seed = done + agree(tables[seed % len(tables)], 100 + seed), seed + 1


@every_table
def test_play_refuses_whatever_the_referee_does(rules):
    rng, refused = random.Random(0), 0
    for view, plain in turns(rules, max(3, 120 // describe(rules).deal_length)):
        legal = {plain.effect(*move) for move in plain.legal_moves()}
        for _ in range(4):
            card, taken = (
                rng.choice(view.hand),
                rng.sample(view.table, rng.randint(0, len(view.table))),
            )
            if plain.effect(card, taken) not in legal:
                refused += 1
                with pytest.raises(te.IllegalMoveError):
                    view.sample_deal(0).play(te.Move(card, taken))
    assert refused > (20 if rules.is_short else 100)


@every_table
def test_the_masks_reach_exactly_the_legal_moves_with_no_dead_end(rules):
    for view, _ in turns(rules, 2):
        assert reachable(te.Turn(view)) == set(view.legal_moves())
        for move in view.legal_moves():
            turn = te.Turn(view)
            assert [turn.step(action) for action in turn.actions(move)][-1] == move


@every_table
def test_previews_and_the_bots_follow_the_referees_arithmetic(rules):
    greedy, counter = Bot("greedy", seed=0), Bot("counter", seed=0)
    for view, plain in turns(rules, 2):
        moves = plain.legal_moves()
        move = greedy.choose(view)
        gains = [plain.gain(*each, plain.table) for each in moves]
        assert plain.gain(move.card, move.captured, plain.table) == max(gains)
        move, ratings = counter.choose(view), [plain.counter_rating(*each) for each in moves]
        assert plain.counter_rating(move.card, move.captured) == max(ratings)

        if plain.length - len(plain.history) > 2:  # or a sweep may be void
            preview, after = (
                view.preview(move),
                referee.table_after(move.card, move.captured, plain.table),
            )
            assert set(preview.table) == set(after)
            assert preview.gain - 0.8 * preview.reply_gain == pytest.approx(float(max(ratings)))
            bonuses = {
                c: [plain.sweep_bonus(c, t, after) for t in plain.captures(c, after)]
                for c in rules.pack
            }
            risks = [plain.expected_best(lambda c, f=f, b=bonuses: f(b[c])) for f in (bool, any)]
            at_face_value = risks[1]
            if plain.length - len(plain.history) == 3 and rules.last_tabla == "last_capture":
                risks[1] = 0  # the last card would find nothing to capture after such a sweep
            assert [preview.capture_risk, preview.sweep_risk] == pytest.approx(risks)
            row = te.Turn(view).observation["previews"][te.Turn(view).actions(move)[0]]
            if len(te.Turn(view).actions(move)) == 1:
                assert list(row[[0, -9, -8]]) == [
                    1 + rules.kind_of(move.card),
                    preview.points,
                    preview.cards,
                ]
                assert abs(row[-2] - 255 * float(at_face_value)) <= 0.5


@every_table
def test_nothing_that_a_seat_sees_changes_when_the_hidden_cards_are_reshuffled(rules):
    for step, games in enumerate(positions(rules, 4)):
        seats = games.to_move.clip(0) if step % 3 else np.full(4, step % rules.players)
        (twin := games.copy()).determinize(seats, seed=step)
        assert_same(games.observe(seats, **ALL_OPTIONS), twin.observe(seats, **ALL_OPTIONS))
        assert games.view(0, seats[0]) == twin.view(0, seats[0])
        if step == 0:
            other = (seats[0] + 1) % rules.players
            hands = [[each.view(n, other).hand for n in range(4)] for each in (games, twin)]
            assert hands[0] != hands[1] or len(games.view(0, seats[0]).unseen) == len(hands[0][0])


@every_table
@pytest.mark.parametrize("options", [{}, ALL_OPTIONS, ALL_OPTIONS | {"flat": True}], ids=len)
def test_gymnasium_accepts_it_and_its_batch_is_single_environments(rules, options):
    name, rng = f"{rules.game.title()}-v0", np.random.default_rng(0)
    options = options | {"players": rules.players, "opponent": "counter"} | rules.house_rules
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(name, **options).unwrapped)
    batch = gymnasium.make_vec(name, 3, **options)
    singles = gymnasium.make_vec(name, 3, vectorization_mode="sync", **options)
    step = batch.reset(seed=1)
    assert_same(step[0], singles.reset(seed=1)[0])
    for _ in range(40):
        step = batch.step(actions := random_actions(rng, step[-1]["action_mask"]))
        assert_same(step[:4], singles.step(actions)[:4])
        assert batch.observation_space.contains(step[0])


@every_table
@pytest.mark.filterwarnings("ignore::UserWarning")  # advice about observations that are dicts
def test_pettingzoos_own_tests_pass(rules):
    api_test(env(rules.game, rules.players, **rules.house_rules), num_cycles=60)
    seed_test(lambda: env(rules.game, rules.players, **rules.house_rules), num_cycles=60)


@every_table
def test_openspiels_own_test_passes_and_it_resamples_what_a_player_cannot_tell(rules):
    game, rng = pyspiel.load_game(rules.game, parameters_of(rules)), random.Random(0)
    pyspiel.random_sim_test(pickle.loads(pickle.dumps(game)), 1, serialize=True, verbose=False)
    state = game.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            state.apply_action(rng.choices(*zip(*state.chance_outcomes(), strict=True))[0])
            continue
        if len(state.history()) % 5 == 0:
            twin = state.resample_from_infostate(seat := state.current_player(), rng.random)
            assert twin.information_state_string(seat) == state.information_state_string(seat)
            assert twin.information_state_tensor(seat) == state.information_state_tensor(seat)
        state.apply_action(rng.choice(state.legal_actions()))


@every_table
def test_a_record_has_no_padding_and_its_bounds_hold(rules):
    game = describe(rules)
    assert sum(game.record[name].itemsize for name in game.record.names) == game.record.itemsize
    assert pickle.loads(pickle.dumps(game)) is game
    match, rng = te.Match(rules, seed=0), np.random.default_rng(0)
    while not match.is_over:
        match.play(match.deal.random_move(rng))
    assert max(match.totals) >= rules.target or (rules.is_short and len(match.deals) == 1000)
    for deal in match.deals:
        never_dealt = deal.view(0).unseen
        left = deal.table if rules.is_short else ()  # where nobody ever captured
        cards = Counter(card for cards in (*deal.piles, left, never_dealt) for card in cards)
        assert cards == Counter(rules.pack) and len(never_dealt) == rules.undealt
        assert max(deal.scores) <= game.highest_score


@pytest.mark.parametrize(
    ("name", "lookahead", "previews", "history", "flat"),
    [
        ("Tablic-v0", (46, 287), (46, 25), (48, 35), 755),
        ("Tablanette-v0", (46, 287), (46, 25), (48, 35), 755),
        ("Xeri-v0", (15, 320), (15, 25), (48, 35), 367),
        ("Scopa-v0", (40, 320), (40, 53), (40, 85), 759),
        ("Scopone-v0", (40, 320), (40, 53), (40, 85), 759),
    ],
)
def test_the_shapes_of_version_0_stay(name, lookahead, previews, history, flat):
    space = gymnasium.make(name, lookahead=True, history=True).observation_space
    shapes = [space[key].shape for key in ("lookahead", "previews", "history")]
    assert shapes == [lookahead, previews, history]
    assert gymnasium.make(name, flat=True).observation_space.shape == (flat,)


@every_table
def test_rules_are_made_again_from_their_fields(rules):
    assert te.Rules.preset(**dataclasses.asdict(rules)) == rules
