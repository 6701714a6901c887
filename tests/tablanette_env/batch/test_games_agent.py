import numpy as np
import pytest
from playing import TABLES, TABLIC, label

import tablanette_env as te
from tablanette_env.batch.lineup import Lineup, acts_on_batches, failed_call


class Peeker(te.GamesAgent):
    """Its choice depends on all that its games hold."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def act(self, games, seeds):
        self.sizes.append(len(games))
        masks = games.observe()[1]
        contents = games.state_with_hidden_cards.view(np.uint8).reshape(len(games), -1)
        mixed = (contents @ np.arange(contents.shape[1]) + seeds)[:, None]
        return ((mixed * np.arange(masks.shape[1]) % 101 + 1) * masks).argmax(axis=1)


def lineup_of(games, agent, seats):
    lineup = Lineup(games, [agent], whole_match=False)
    lineup.seated[:, seats] = 0
    lineup.begin_deal(games.indices)
    return lineup


@pytest.mark.parametrize("rules", TABLES[:3], ids=label)
def test_reshuffling_the_hidden_cards_changes_none_of_its_moves(rules):
    games = te.Games(rules, 20, seed=0)
    shuffled = games.copy()
    shuffled.determinize(seed=1)
    for each in games, shuffled:
        lineup_of(each, Peeker(), 0).advance()
    assert all(games.view(index, 0) == shuffled.view(index, 0) for index in range(20))
    assert (games.moves_made == 1).all()


def test_it_gets_many_games_at_once_and_plays_each_as_it_would_alone():
    agent = Peeker()
    games = te.Games(TABLIC, 6, seed=0)
    alone = games.fork([4])
    for each in games, alone:
        lineup_of(each, agent, slice(None)).advance()
    assert acts_on_batches(agent)
    assert agent.sizes[0] == 6
    assert games.view(4, 0).moves == alone.view(0, 0).moves


def test_an_illegal_action_is_refused_and_laid_at_its_door():
    agent = Peeker()
    agent.act = lambda games, seeds: (~games.observe()[1]).argmax(axis=1)
    with pytest.raises(te.IllegalMoveError, match="is illegal") as caught:
        lineup_of(te.Games(TABLIC, 2, seed=0), agent, 0).advance()
    assert failed_call(caught.value).agent is agent
