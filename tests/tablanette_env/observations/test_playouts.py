"""The lookahead's playout of a two-player deal's last batch."""

import dataclasses

import numpy as np
import pytest
from playing import TABLANETTE, TABLES, TABLIC, label, positions, trailed

import tablanette_env as te

COLUMNS = slice(114, 124)


def playouts(deal):
    return te.Turn(deal.view(deal.to_move), lookahead=True).observation["lookahead"][:, COLUMNS]


def richest_moves(deal):
    """Of each kind in the hand, those of the highest gain."""
    view, by_kind = deal.view(deal.to_move), {}
    for move in deal.legal_moves():
        by_kind.setdefault(move.card.kind, []).append((face_gain(view, move), move))
    return [
        (gain, move)
        for moves in by_kind.values()
        for gain, move in moves
        if gain == max(each for each, _ in moves)
    ]


def face_gain(view, move):
    return round(5 * view.preview(move).gain)


def after(deal, move):
    deal = deal.copy()
    deal.play(move)
    return deal


def greedy_endings(deal):
    """Every way that ties can fall."""
    if deal.is_over:
        return [deal]
    valued = []
    for gain, move in richest_moves(deal):
        later = after(deal, move)
        reply = 0 if later.is_over else max(each for each, _ in richest_moves(later))
        valued.append((gain - reply, later))
    best = max(value for value, _ in valued)
    return [end for value, later in valued if value == best for end in greedy_endings(later)]


def outcome(start, end, seat):
    unit = 24 if start.rules.game == "tablanette" else 1
    return [
        (end.card_points[seat] - start.card_points[seat]) / 4,
        max(0, end.sweep_points[seat] - start.sweep_points[seat]) / unit,
        end.scores[seat] > end.card_points[seat] + end.sweep_points[seat],
        np.clip(len(end.piles[seat]) - len(end.piles[1 - seat]), 0, 8) / 8,
        (end.last_capturer == seat) / 2,
    ]


@pytest.mark.parametrize(
    "rules", [TABLIC, TABLANETTE, dataclasses.replace(TABLIC, must_capture=True)], ids=label
)
def test_a_playout_is_how_greedy_play_ends_the_deal(rules):
    for seed in range(24):
        deal, rng = te.Deal(rules, seed), np.random.default_rng(seed)
        while len(deal.moves) < 40 + seed % 8:
            deal.play(max(richest_moves(deal), key=lambda _, rng=rng: rng.random())[1])
        seat, rows, by_action = deal.to_move, playouts(deal), {}
        for _, move in richest_moves(deal):
            by_action.setdefault(te.Turn(deal.view(seat)).actions(move)[0], []).extend(
                outcome(deal, end, seat) + outcome(deal, end, 1 - seat)
                for end in greedy_endings(after(deal, move))
            )
        for action, expected in by_action.items():
            assert np.isclose(rows[action], expected).all(axis=1).any(), (seed, action)


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_only_the_last_batch_of_two_players_has_playouts(rules):
    for games in positions(rules, 3):
        rows = games.observe(lookahead=True)[0]["lookahead"][..., COLUMNS]
        is_last_batch = (rules.players == 2) & (games.moves_made >= 36)
        assert not rows[~is_last_batch].any()


def test_a_huge_table_has_none():
    assert not playouts(trailed(TABLIC, 36)).any()
