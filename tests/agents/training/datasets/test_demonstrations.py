import numpy as np
import pytest
from playing import TABLES, TABLIC, label

import agents
from agents.search.action_values import action_values
from agents.training.datasets.demonstrations import Demonstrator
from agents.training.datasets.regrets import UNKNOWN
from tablanette_env import Turn


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_an_ending_keeps_the_play_before_the_last_batch_and_deals_that_afresh(rules):
    played = Demonstrator(rules, agents.load("greedy"), None, 0, endings=2).play(range(4))
    last_batch, firsts = rules.batch_sizes[-1] * rules.players, {}

    deals = played.kept.nonzero()[0]

    def look(games, rows):
        for index, deal in enumerate(deals[rows].tolist()):
            firsts.setdefault(deal, games.view(index, int(games.to_move[index])))

    assert played.replay(rules, look).moved.sum() == 4 * (48 + 2 * last_batch)
    for row in range(4, 12):
        step = played.kept[row].argmax()
        assert np.array_equal(played.actions[row, :step], played.actions[row // 2 - 2, :step])
        assert len(firsts[row].moves) == 48 - last_batch
    assert len({deck.tobytes() for deck in played.decks}) == 12


def test_regrets_are_those_of_the_solver_and_zero_for_its_own_moves():
    teacher, checked = agents.load("counter,endgame=true"), []
    played = Demonstrator(TABLIC, teacher, None, 0, with_regrets=True).play(range(3))
    regrets, actions = played.regrets[played.kept], played.actions[played.kept]

    def look(games, rows):
        for index, mask in enumerate(games.observe()[1]):
            row = rows.start + index
            if games.moves_made[index] < 36:
                assert (regrets[row] == UNKNOWN).all()
                continue
            by_action = dict(zip(np.flatnonzero(mask), regrets[row], strict=False))
            assert by_action[actions[row]] == 0
            if actions[row] < 30:  # the move's first
                view, best = games.view(index, int(games.to_move[index])), {}
                for move, value in action_values(view, None).values.items():
                    best.setdefault(Turn(view).actions(move)[0], value)
                assert by_action == {a: max(best.values()) - value for a, value in best.items()}
                checked.append(max(by_action.values()))

    played.replay(TABLIC, look)
    assert len(checked) == 36
    assert max(checked) > 0
