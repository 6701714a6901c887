"""`Games.fork`, `determinize` and `concatenate`."""

import collections

import numpy as np
import pytest
from playing import TABLANETTE, TABLES, TABLIC, assert_same, deck_with, label, positions

import tablanette_env as te


def state(games):
    return games._games.tobytes()


def play_out(games):
    """By the lowest legal action, to the end of the deal. Returns each game's moves."""
    while (playing := ~games.deal_over).any():
        games.step(games.observe(where=playing, previews=False)[1].argmax(axis=1), playing)
    return [games.view(index, 0).moves for index in range(len(games))]


def test_a_fork_has_the_same_future_and_is_separate():
    games = te.Games(TABLIC, 3, seed=0)
    before, forks = state(games), games.fork([2, 0, 2])
    futures = []
    for batch in forks, games:
        assert state(games) == before
        first = play_out(batch)
        batch.deal()
        futures.append(list(zip(first, play_out(batch), strict=True)))
    assert futures[0] == [futures[1][index] for index in (2, 0, 2)]
    assert state(games.fork([True, False, True])) == state(games.fork(np.uint8([0, 2])))


def test_concatenating_undoes_forking_and_copies():
    games = next(games for games in positions(TABLIC) if games._games["taking"].any())
    parts = [games.fork([0, 1, 2]), games.fork(range(3, 8))]
    whole = te.Games.concatenate(parts)
    assert state(whole) == state(games)
    assert play_out(whole) == play_out(games)
    assert not parts[0].deal_over.any()
    assert not te.Games(TABLIC, auto_batch=False).fork([0])._auto_batch


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_determinizing_keeps_the_view_and_forgets_all_else(rules):
    for step, games in enumerate(positions(rules, 3)):
        seat, other = step % rules.players, games.copy()
        other.determinize(seat, seed=1)
        assert [other.view(n, seat) for n in range(3)] == [games.view(n, seat) for n in range(3)]
        assert_same(other.observe(seat), games.observe(seat))
        assert state(other) != state(games)
        true = games.copy()
        for batch in true, other:
            batch.determinize(seat, seed=2)
        assert state(true) == state(other)
        if step % 10 == 0:
            for index, moves in enumerate(play_out(other)):
                cards = [*(move.card for move in moves), *other.view(index, 0).opening_table]
                assert sorted(cards) == sorted(te.PACK)


def test_later_decks_depend_on_the_seed_alone():
    def next_table(decks, seed):
        games = te.Games(TABLIC, seed=decks)
        games.reset(decks=[te.PACK])
        games.determinize(seed=seed)
        play_out(games)
        games.deal()
        return games.view(0, 0).table

    assert next_table(0, seed=5) == next_table(1, seed=5) != next_table(0, seed=6)


def test_every_unseen_card_is_as_likely_in_every_place():
    deal = te.Deal.from_position(TABLES[1], ["AS", "2S", "3S"], stock=te.PACK[12:24])
    games = te.Games.from_deals([deal]).fork([0] * 14_000)
    games.determinize(seed=0)
    records = games._games
    places = np.column_stack([np.log2(records["hands"][:, 1:3]), records["stock"][:, -12:]])
    counts = np.array([np.unique(place, return_counts=True)[1] for place in places.T])
    assert counts.shape == (14, 14)
    assert 120 < ((counts - 1000) ** 2 / 1000).sum() < 260  # its mean is 182, and its deviation 20
    pairs = collections.Counter(map(tuple, places[:, :2].tolist()))
    assert len(pairs) == 14 * 13
    assert 40 < min(pairs.values()) < max(pairs.values()) < 120


def test_buried_jacks_stay_with_the_dealer():
    games = te.Games.from_deals([te.Deal(TABLANETTE, deck=deck_with("JC JD"))]).fork([0] * 20)
    games.determinize(seed=0)
    for moves in play_out(games):
        assert {"JC", "JD"} <= {move.card for move in moves[-11::2]}


def test_only_the_picked_games_change_and_no_seed_is_fresh():
    games = te.Games(TABLIC, 3, seed=0)
    copies = [games.copy(), games.copy()]
    for copy in copies:
        copy.determinize(where=[1])
        assert state(copy.fork([0, 2])) == state(games.fork([0, 2]))
    assert len({state(each) for each in (games, *copies)}) == 3


@pytest.mark.parametrize("bad", [[], [2], [-1], [0.0], [[0]], 0, None, "0", [True]])
def test_a_bad_fork_is_refused(bad):
    with pytest.raises(te.TablanetteError, match="game numbers from 0 to 1"):
        te.Games(TABLIC, 2).fork(bad)


def test_other_bad_input_is_refused_and_changes_nothing():
    games = te.Games(TABLIC, 2, seed=0)
    before = state(games)
    for arguments in {"seats": 2}, {"seats": [0]}, {"where": [0, 0]}, {"seed": "a"}:
        with pytest.raises(te.TablanetteError, match=next(iter(arguments))):
            games.determinize(**arguments)
    others = te.Games(TABLANETTE), te.Games(TABLIC, auto_batch=False), te.Deal(TABLIC)
    for batches in [], games, None, *([games, other] for other in others):
        with pytest.raises(te.TablanetteError, match="one or more Games with the same rules"):
            te.Games.concatenate(batches)
    with pytest.raises(te.TablanetteError, match="number of games"):
        games.fork(np.zeros(2**20 + 1, int))
    assert state(games) == before
