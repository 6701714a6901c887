import sys

import cloudpickle
import numpy as np
import pytest
from playing import TABLES, label

import agents
import tablanette_env as te
from agents.training.datasets import demonstrations, trajectories

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # workers cannot import a test module


class Diarist:
    """Plays at random, and notes what it saw. Its copies share the notes."""

    def __init__(self, notes, fails_at=None):
        self.note, self.fails_at = notes.append, fails_at

    def reset(self, seed):
        self.rng = np.random.default_rng(seed)

    def choose(self, view):
        assert view.opening_table != self.fails_at
        self.note((view, move := view.random_move(self.rng)))
        return move


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_rows_are_what_the_agent_saw_and_did(rules, monkeypatch):
    monkeypatch.setattr(trajectories, "_AT_ONCE", 2)
    options, by_deal = {"lookahead": True, "history": True}, {}
    data = agents.collect(Diarist(notes := []), "greedy", deals=3, rules=rules, jobs=1, **options)
    for view, move in notes:
        by_deal.setdefault(view.opening_table, []).append((view, move))
    row = 0
    for number, moves in enumerate(sorted(by_deal.values(), key=notes_order(data))):
        first_row, finals = row, []
        for view, move in moves:
            assert view.side == number % rules.sides
            turn, lead = te.Turn(view, **options), view.scores[view.side]
            finals.append(data.returns[row] + lead - (sum(view.scores) - lead) / (rules.sides - 1))
            for action in turn.actions(move):
                assert (data.actions[row], data.seats[row]) == (action, view.seat)
                assert np.array_equal(data.masks[row], turn.mask)
                for key, values in turn.observation.items():
                    assert np.array_equal(data.observations[key][row], values), key
                turn.step(action)
                row += 1
        assert set(data.deals[first_row:row]) == {number}
        assert np.ptp(finals) == 0
    assert row == len(data)


def notes_order(data):
    """A deal's notes are matched to its rows by the agent's first hand."""
    hands = data.observations["hand"][np.unique(data.deals, return_index=True)[1]].tolist()
    return lambda moves: hands.index(te.Turn(moves[0][0]).observation["hand"].tolist())


def test_against_itself_it_has_every_seat_and_the_returns_cancel():
    data = agents.collect("counter", "self", deals=10, flat=True)
    assert data.observations.shape[0] == len(data) >= 480
    firsts = np.unique(data.deals, return_index=True)[1]
    trails = firsts[data.actions[firsts] < len(te.KINDS)]
    assert len(trails)
    assert np.array_equal(data.returns[trails], -data.returns[trails + 1])
    strong = agents.collect("counter", "random", deals=10)
    assert strong.returns[np.unique(strong.deals, return_index=True)[1]].mean() > 3


def test_decks_are_of_their_seed_and_none_is_evaluated():
    tables = []
    for play in (
        lambda agent: agents.collect(agent, deals=4, jobs=1),
        lambda agent: agents.collect(agent, deals=4, jobs=1, seed=1),
        lambda agent: agents.evaluate(agent, "greedy", deals=4),
        lambda agent: agents.evaluate(agent, "greedy", deals=4, decks="validation"),
    ):
        play(Diarist(notes := []))
        tables += {view.opening_table for view, _ in notes}
    assert len(set(tables)) == 16


@pytest.mark.slow
def test_workers_give_the_same_data_and_an_agents_error_is_its_own(monkeypatch):
    monkeypatch.setattr(demonstrations, "_WORTH_WORKERS", 0)
    alone = agents.collect(Diarist(notes := []), "random", deals=20, jobs=1)
    shared = agents.collect(Diarist(here := []), "random", deals=20, jobs=2)
    assert len(here) == 24 * demonstrations.BLOCK
    assert np.array_equal(alone.actions, shared.actions)
    with pytest.raises(agents.AgentError, match="Diarist raised AssertionError"):
        agents.collect(Diarist([], notes[-1][0].opening_table), "random", deals=20, jobs=2)


def test_mistakes_are_explained_before_any_play(tiny_run):
    for options, message in [
        ({"deals": 10**9}, "GB of memory.*fewer deals"),
        ({"deals": 0}, "deals must be"),
        ({"flat": "yes"}, "flat must be"),
        ({"game": "tablanette"}, "cannot play Tablanette"),
    ]:
        with pytest.raises(te.TablanetteError, match=message):
            agents.collect(tiny_run, **options)
