import pytest
from playing import TABLANETTE, TABLIC, deck_with, label, side_by_side, trailed

import agents
import tablanette_env as te


def minimax(plain, side):
    if plain.is_over:
        scores = plain.final_scores()
        return scores[side] - scores[1 - side]
    best = max if plain.to_move == side else min
    return best(minimax(plain.after(*move), side) for move in plain.legal_moves())


@pytest.mark.parametrize("rules", [TABLIC, TABLANETTE], ids=label)
def test_the_last_batch_has_the_values_of_plain_minimax(rules):
    for deal, plain in side_by_side(rules, seed=0):
        if 43 <= len(plain.history) < 48:
            found = agents.move_values(deal.view(deal.to_move))
            exact = {
                move: minimax(plain.after(move.card, move.captured), deal.to_move)
                for move in deal.legal_moves()
            }
            assert (found.method, found.is_complete) == ("solver", True)
            assert {each.move: each.value for each in found.moves} == exact
            for each in found.moves:
                assert each.loss_ci == (max(exact.values()) - each.value,) * 2


@pytest.mark.parametrize(
    ("judge", "method"),
    [(None, "champion"), ("search", "search"), ("builder", "policy"), ("greedy", "policy")],
)
def test_sampled_values_find_a_rich_sweep(judge, method):
    view = te.Deal(TABLANETTE, deck=deck_with("10D 10C 6C 4H", "10S 2D 3D 5D 7D 8D")).view(0)
    found = agents.move_values(view, judge=judge, samples=64)
    best, *others = found.moves
    assert (found.method, best.loss, best.loss_ci) == (method, 0, (0, 0))
    assert best.move == te.Move("10S", ["10C", "10D", "6C", "4H"])
    assert {each.move for each in found.moves} == set(view.legal_moves())
    assert [each.loss for each in others] == sorted(each.loss for each in others)
    assert [each.loss for each in others] == pytest.approx([best.value - e.value for e in others])
    assert others[-1].loss_ci[0] > 0
    assert found == agents.move_values(view, judge=judge, samples=64)
    assert found != agents.move_values(view, judge=judge, samples=64, seed=1)
    assert str(found).splitlines()[1].startswith(str(best.move))


def test_a_crowded_table_has_only_some_of_its_moves_valued():
    found = agents.move_values(trailed(TABLIC, 24).view(0), judge="search", samples=16)
    assert not found.is_complete
    assert "many more moves" in str(found)


@pytest.mark.parametrize(
    ("seat", "options", "message"),
    [
        (1, {}, "is to move"),
        (0, {"judge": "ismcts"}, "has a search of its own"),
        (0, {"samples": 1}, "samples"),
    ],
)
def test_what_cannot_be_valued_is_refused(seat, options, message):
    with pytest.raises(te.TablanetteError, match=message):
        agents.move_values(te.Deal(TABLIC, 0).view(seat), **options)
